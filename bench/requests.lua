-- For wrk: sends the requests in the file that is its argument, a line each, in turn.
-- Prints the rate, two percentiles of latency in seconds, and the errors, as JSON.

local requests, sent = {}, 0

function init(arguments)
  for line in io.lines(arguments[1]) do
    local method, target, body = line:match("(%S+) (%S+) ?(.*)")
    requests[#requests + 1] = wrk.format(method, target, nil, body ~= "" and body .. "\n" or nil)
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do errors = errors + count end
  print(string.format("[%f, %f, %f, %d]", summary.requests / summary.duration * 1e6,
                      latency:percentile(50) / 1e6, latency:percentile(99) / 1e6, errors))
end
