openapi: 3.1.0
info:
  title: nearjoin
  version: 0.2.0
  summary: Finds near-duplicates exactly.
  description: |
    Collections hold records, each an id, a value and optional metadata, and keep their own self-join up to
    date. A value is a hash, a string or a set, as the metric says. Two records *match* if their distance is at
    most `radius`, or if their similarity is at least `similarity`; `GET /v1/metrics` tells which each metric takes.
    Matches, and the *links* that you add, are the edges of a collection's graph.

    **Rows.** Every route that takes rows takes them in any of these formats. The `format` parameter decides,
    then the Content-Type; otherwise a body that starts with `{` or `[` is JSON, and any other is a table if
    `value_field` or `header` is given, and else lines.

    - *JSON*: one object, objects one after another, an array of objects or bare values, or one object of names
      and hashes. Fields other than the id and the value merge into `meta`, which wins a clash.
    - *Table*: the header holds every value column, and `id_field` if it is given, in any letter case,
      separated by `,`, `;`, tab or `|`. Only blank rows and titles may stand above it, unless `header` names
      its line. Cells are trimmed, blank rows are skipped, and the other columns become `meta`.
    - *Lines*: a value a line, trimmed. For hashes, what follows the first run of whitespace is the id. Blank
      lines are skipped.

    Text is UTF-8 unless a byte-order mark or `charset` says otherwise. A body may be sent with
    `Content-Encoding: gzip`.

    **Streams** are NDJSON, an object a line; the schema given is that of one line. With `Accept: text/csv`
    they are CSV, with a column for each field. A stream that fails is cut without its last chunk.

    **HEAD** works wherever GET does, and answers with the same status and headers.

    **Errors** share one shape. An unknown or repeated parameter is a 400 that names it.

    **Keys.** A server that was started with a key wants it as `Authorization: Bearer KEY`. Each operation lists
    the keys that may call it. A server without keys serves everyone.

    **Clusters.** Any node takes any request. Backups, plans, ranges and the graph's partitions are the answering
    node's own.
servers:
  - url: http://127.0.0.1:7411
security: [{apiKey: []}, {readKey: []}]

paths:
  /v1/health:
    get:
      operationId: getHealth
      security: []
      summary: Tell whether the server is up and takes writes
      description: A node of a cluster answers 200 even while it waits for etcd.
      responses:
        "200":
          description: It does.
          content:
            application/json:
              schema:
                type: object
                required: [status, version]
                additionalProperties: false
                properties:
                  status: {const: ok}
                  version: {type: string}
        "503":
          description: It serves reads but cannot take writes, and `error` says why. Or it is overloaded.
          content:
            application/json:
              schema:
                type: object
                required: [error]
                additionalProperties: false
                dependentRequired: {status: [version]}
                properties:
                  status: {const: read_only}
                  version: {type: string}
                  error: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Error"}

  /openapi.yaml:
    get:
      operationId: getOpenApi
      security: []
      summary: Get this reference
      responses:
        "200":
          description: The reference.
          content:
            application/yaml:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /:
    get:
      operationId: getConsole
      security: []
      summary: Get the console
      responses:
        "200":
          description: A page for a browser. It holds no data, and asks for a key if the server has one.
          content:
            text/html:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /console/{name}:
    get:
      operationId: getConsoleFile
      security: []
      summary: Get one of the console's files
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}, example: main.js}
      responses:
        "200":
          description: The file. The names may change from one version to the next.
          content:
            text/html:
              schema: {type: string}
            text/css:
              schema: {type: string}
            text/javascript:
              schema: {type: string}
            image/svg+xml:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      operationId: getMetrics
      summary: Get the server's measurements
      responses:
        "200":
          description: Prometheus text. Every name starts with `nearjoin_`.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /v1/metrics:
    get:
      operationId: listMetrics
      security: []
      summary: Describe the ways to compare values
      responses:
        "200":
          description: All of them. The first is the default.
          content:
            application/json:
              schema:
                type: object
                required: [metrics]
                additionalProperties: false
                properties:
                  metrics: {type: array, items: {$ref: "#/components/schemas/MetricDescription"}}
        default: {$ref: "#/components/responses/Error"}

  /v1/access:
    get:
      operationId: getAccess
      summary: Tell what the key allows
      responses:
        "200":
          description: "`write` is false with the read key."
          content:
            application/json:
              schema:
                type: object
                required: [write]
                additionalProperties: false
                properties:
                  write: {type: boolean}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections:
    get:
      operationId: listCollections
      summary: List the collections
      parameters:
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: All of them, in order of name.
          content:
            application/json:
              schema:
                type: object
                required: [collections]
                additionalProperties: false
                properties:
                  collections: {type: array, items: {$ref: "#/components/schemas/Collection"}}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}:
    parameters:
      - $ref: "#/components/parameters/name"
    put:
      operationId: putCollection
      security: [{apiKey: []}]
      summary: Create a collection
      description: |
        A collection that exists with other settings is a 409. Only `algorithm` and `ttl` may change. A new
        `ttl` holds for later writes. A new index is built in the background and takes over when it is whole,
        while reads and writes go on. An algorithm that cannot finish with these settings is a 422.
      parameters:
        - $ref: "#/components/parameters/idempotency_key"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Settings"}
      responses:
        "200": {$ref: "#/components/responses/Collection", description: It already existed.}
        "201": {$ref: "#/components/responses/Collection", description: It is new.}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: getCollection
      summary: Describe a collection
      parameters:
        - $ref: "#/components/parameters/consistency"
      responses:
        "200": {$ref: "#/components/responses/Collection"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteCollection
      security: [{apiKey: []}]
      summary: Delete a collection and all its records
      parameters:
        - $ref: "#/components/parameters/idempotency_key"
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/records:
    parameters:
      - $ref: "#/components/parameters/name"
    post:
      operationId: storeRecords
      security: [{apiKey: []}]
      summary: Store rows and join them
      description: |
        A row's matches are the records older than it, earlier rows of the same request included, so each pair
        is reported once. A known id with a new value is replaced and becomes the newest record. With the same
        value it is `unchanged`: it keeps its age, takes any new `meta`, starts its `ttl` anew and reports no
        matches. A row without an id is given an unused one.

        A 200 means that the rows are synced to disk and visible to every later request. A crash or a lost
        connection before that leaves a prefix of the rows, each whole. Over 8 MiB of `results` are streamed
        ahead of the counts, and the write is then done only when the answer is whole.
      parameters:
        - name: on_match
          in: query
          description: With `skip`, a row is stored only if it matches nothing. Check and store are one step.
          schema: {enum: [store, skip], default: store}
        - name: on_error
          in: query
          description: With `reject`, one bad row fails the request and nothing is stored.
          schema: {enum: [reject, skip], default: reject}
        - name: results
          in: query
          description: Which rows are listed in `results`.
          schema: {enum: [matched, all, none], default: matched}
        - name: ttl
          in: query
          description: For these rows, in place of the collection's. With 0 they never expire.
          schema: {$ref: "#/components/schemas/Ttl"}
        - name: limit
          in: query
          description: The most matches listed for one row.
          schema: {type: integer, minimum: 0, default: 10}
        - $ref: "#/components/parameters/include"
        - $ref: "#/components/parameters/explain_rule"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/charset"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/escape"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/id_field"
        - $ref: "#/components/parameters/value_field"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/picture_id"
        - $ref: "#/components/parameters/idempotency_key"
      requestBody: {$ref: "#/components/requestBodies/RowsOrPicture"}
      responses:
        "200":
          description: What became of the rows.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stored"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: exportRecords
      summary: Export the records
      parameters:
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: |
            A stream, oldest first. Posting it back restores the records, whose `ttl` starts anew. CSV has the
            column `expires_at` only if the collection or one of its records has a `ttl`, and `read_as` only if a record
            needs it.
          content:
            text/csv: {schema: {$ref: "#/components/schemas/Csv"}}
            application/x-ndjson:
              schema:
                type: object
                required: [id, value, meta]
                additionalProperties: false
                properties:
                  id: {$ref: "#/components/schemas/Id"}
                  value: {$ref: "#/components/schemas/Value"}
                  meta: {type: object}
                  expires_at: {$ref: "#/components/schemas/ExpiresAt"}
                  read_as: {$ref: "#/components/schemas/ReadAs"}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/record:
    parameters:
      - $ref: "#/components/parameters/name"
      - name: id
        in: query
        required: true
        schema: {$ref: "#/components/schemas/Id"}
    get:
      operationId: getRecordByQuery
      summary: Get a record
      parameters:
        - $ref: "#/components/parameters/consistency"
      responses:
        "200": {$ref: "#/components/responses/Record"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteRecordByQuery
      security: [{apiKey: []}]
      summary: Delete a record
      parameters:
        - $ref: "#/components/parameters/idempotency_key"
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/records/{id}:
    parameters:
      - $ref: "#/components/parameters/name"
      - name: id
        in: path
        required: true
        description: |
          Percent-encoded, `/` included. Proxies and browsers rewrite a path that holds `..` or `/`, so send an id
          that you did not choose to `record?id=`.
        schema: {$ref: "#/components/schemas/Id"}
    get:
      operationId: getRecord
      summary: Get a record
      parameters:
        - $ref: "#/components/parameters/consistency"
      responses:
        "200": {$ref: "#/components/responses/Record"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteRecord
      security: [{apiKey: []}]
      summary: Delete a record
      parameters:
        - $ref: "#/components/parameters/idempotency_key"
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/deletions:
    parameters:
      - $ref: "#/components/parameters/name"
    post:
      operationId: deleteRecords
      security: [{apiKey: []}]
      summary: Delete many records
      description: |
        Give either ids in the body, or a `filter` that is not empty and no body. A condition that only holds
        because no record has its field is a 400. A filter spares a record that has changed meanwhile and no
        longer passes.
      parameters:
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/charset"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/escape"
        - $ref: "#/components/parameters/id_field"
        - $ref: "#/components/parameters/idempotency_key"
      requestBody:
        content:
          text/plain:
            schema: {type: string, description: An id a line.}
          text/csv:
            schema: {type: string, description: A table with a column of ids.}
          application/x-ndjson:
            schema: {type: string, description: "Objects with an id, such as exported records."}
          application/json:
            schema: {type: array, items: {type: [string, integer]}}
      responses:
        "200":
          description: How many ids were deleted, and how many were unknown or repeated.
          content:
            application/json:
              schema:
                type: object
                required: [deleted, missing]
                additionalProperties: false
                properties:
                  deleted: {$ref: "#/components/schemas/Count"}
                  missing: {$ref: "#/components/schemas/Count"}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/search:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "#/components/parameters/radius_override"
      - $ref: "#/components/parameters/similarity_override"
      - $ref: "#/components/parameters/date_order"
      - $ref: "#/components/parameters/decimal"
      - name: k
        in: query
        description: >-
          Asks for the k nearest, at any distance unless a threshold is given too. `total` is their number. A metric
          that takes no threshold gives only its matches.
        schema: {type: integer, minimum: 1}
      - name: limit
        in: query
        description: The most matches listed for one query; by default `k`, or else 100. It never cuts `total`.
        schema: {type: integer, minimum: 0}
      - $ref: "#/components/parameters/filter"
      - $ref: "#/components/parameters/include"
      - name: explain
        in: query
        description: Adds the work behind each lookup and, under a rule, `fields` to each match.
        schema: {type: boolean, default: false}
      - $ref: "#/components/parameters/encoding"
    get:
      operationId: searchOne
      summary: Search for one value
      description: Give either `value` or `id`.
      parameters:
        - name: value
          in: query
          schema: {type: string}
        - name: id
          in: query
          description: Searches with this record's value, and leaves the record out.
          schema: {$ref: "#/components/schemas/Id"}
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: The matches.
          content:
            application/json:
              schema:
                type: object
                required: [matches, total]
                additionalProperties: false
                properties:
                  matches: {$ref: "#/components/schemas/Matches"}
                  total: {$ref: "#/components/schemas/Count"}
                  explain: {$ref: "#/components/schemas/Explain"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: searchMany
      summary: Search for many values
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/charset"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/escape"
        - $ref: "#/components/parameters/id_field"
        - $ref: "#/components/parameters/value_field"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/picture_id"
        - $ref: "#/components/parameters/consistency"
      requestBody: {$ref: "#/components/requestBodies/RowsOrPicture"}
      responses:
        "200":
          description: A stream with an answer for each row, in order. A row without an id goes by its line.
          content:
            text/csv: {schema: {$ref: "#/components/schemas/Csv"}}
            application/x-ndjson:
              schema:
                type: object
                required: [line, id, matches, total]
                additionalProperties: false
                properties:
                  line: {$ref: "#/components/schemas/Line"}
                  id: {$ref: "#/components/schemas/Id"}
                  matches: {$ref: "#/components/schemas/Matches"}
                  total: {$ref: "#/components/schemas/Count"}
                  explain: {$ref: "#/components/schemas/Explain"}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/pairs:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getPairs
      summary: List every pair of matching records
      parameters:
        - $ref: "#/components/parameters/radius_override"
        - $ref: "#/components/parameters/similarity_override"
        - $ref: "#/components/parameters/explain_rule"
        - name: with
          in: query
          description: |
            Joins with another collection instead: `a` comes from this one and `b` from the other, within this
            one's threshold. A 400 unless their settings agree, threshold, algorithm and ttl aside.
          schema: {$ref: "#/components/schemas/Name"}
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/across"
        - $ref: "#/components/parameters/consistency"
      responses:
        "200": {$ref: "#/components/responses/Pairs"}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/groups:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getGroups
      summary: List the groups
      parameters:
        - $ref: "#/components/parameters/cohesion"
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: A stream.
          content:
            text/csv: {schema: {$ref: "#/components/schemas/Csv"}}
            application/x-ndjson:
              schema: {$ref: "#/components/schemas/Group"}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/changes:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getChanges
      summary: Follow the self-join as it changes
      description: |
        Applied in order until `more` is false, the changes give exactly the collection's pairs. No pair comes
        twice without a `remove` between, and pairs that have since ended may be left out. A cursor that no
        longer holds is a 410: start again without one.
      parameters:
        - name: after
          in: query
          description: The cursor of an earlier answer. Without it the feed starts at its beginning.
          schema: {type: string}
        - name: limit
          in: query
          schema: {type: integer, minimum: 0, default: 1000}
        - name: wait
          in: query
          description: Seconds for which an empty answer is held back until something changes; a day at most.
          schema: {type: number, minimum: 0, default: 0}
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: A page of the feed.
          content:
            application/json:
              schema:
                type: object
                required: [changes, cursor, more]
                additionalProperties: false
                properties:
                  changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
                  cursor: {type: string, description: Opaque; it survives restarts.}
                  more: {type: boolean}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/links:
    parameters:
      - $ref: "#/components/parameters/name"
    post:
      operationId: storeLinks
      security: [{apiKey: []}]
      summary: Link records that are known to belong together
      description: |
        Links count in groups and in the graph, but not in pairs, searches or the feed. A link has no direction.
        An unknown id becomes a record without a value; a link of an id to itself is ignored, and makes no record.
        Replacing a record keeps its links, and deleting it removes them. One bad row refuses the request.
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/charset"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/escape"
        - $ref: "#/components/parameters/idempotency_key"
      requestBody:
        content:
          text/plain:
            schema:
              type: string
              description: |
                Two ids a line, divided at a tab if the line has one, and else at whitespace. A line that starts
                with `#` or `%` and then a space or a second mark is a comment.
          text/csv:
            schema: {type: string, description: A table with the columns `a` and `b`.}
          application/x-ndjson:
            schema: {$ref: "#/components/schemas/SentLink"}
          application/json:
            schema:
              anyOf:
                - $ref: "#/components/schemas/SentLink"
                - {type: array, items: {$ref: "#/components/schemas/SentLink"}}
      responses:
        "200":
          description: How many of the links are new.
          content:
            application/json:
              schema:
                type: object
                required: [linked]
                additionalProperties: false
                properties:
                  linked: {$ref: "#/components/schemas/Count"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: exportLinks
      summary: Export the links
      parameters:
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: A stream with each link once. Posting it back restores the links.
          content:
            text/csv: {schema: {$ref: "#/components/schemas/Csv"}}
            application/x-ndjson:
              schema:
                type: object
                required: [a, b]
                additionalProperties: false
                properties:
                  a: {$ref: "#/components/schemas/Id", description: The older.}
                  b: {$ref: "#/components/schemas/Id"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteLink
      security: [{apiKey: []}]
      summary: Remove a link
      description: The ends may come in either order, and both records stay. A 404 if there is no such link.
      parameters:
        - name: a
          in: query
          required: true
          schema: {$ref: "#/components/schemas/Id"}
        - name: b
          in: query
          required: true
          schema: {$ref: "#/components/schemas/Id"}
        - $ref: "#/components/parameters/idempotency_key"
      responses:
        "204": {description: Removed.}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/graph/neighbors:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getNeighbors
      summary: List the records within some hops of one
      description: |
        A hop follows a match or a link. Any graph query is a 422 once it has visited more than 1,000,000 records
        or read more than 100 million neighbours from the index, and a 503 if other requests hold the working
        memory that it needs.
      parameters:
        - $ref: "#/components/parameters/start"
        - name: hops
          in: query
          description: More than the maximum is a 422.
          schema: {type: integer, minimum: 0, maximum: 1000, default: 1}
        - name: limit
          in: query
          description: The most records listed. It never cuts `total`.
          schema: {type: integer, minimum: 0, default: 1000}
        - $ref: "#/components/parameters/explain_graph"
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: Each record once, nearest first and then oldest, without the start.
          content:
            application/json:
              schema:
                type: object
                required: [records, total]
                additionalProperties: false
                properties:
                  records:
                    type: array
                    items:
                      type: object
                      required: [id, hops]
                      additionalProperties: false
                      properties:
                        id: {$ref: "#/components/schemas/Id"}
                        hops: {type: integer, minimum: 1}
                  total: {$ref: "#/components/schemas/Count", description: Records within reach.}
                  explain: {$ref: "#/components/schemas/GraphExplain"}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/graph/path:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getPath
      summary: Find a shortest path between two records
      parameters:
        - name: from
          in: query
          required: true
          schema: {$ref: "#/components/schemas/Id"}
        - name: to
          in: query
          required: true
          schema: {$ref: "#/components/schemas/Id"}
        - $ref: "#/components/parameters/explain_graph"
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: The path with both its ends, or null if there is none.
          content:
            application/json:
              schema:
                type: object
                required: [path]
                additionalProperties: false
                properties:
                  path: {type: [array, "null"], minItems: 1, items: {$ref: "#/components/schemas/Id"}}
                  explain: {$ref: "#/components/schemas/GraphExplain"}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/graph/walk:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getWalk
      summary: Take a random walk
      parameters:
        - $ref: "#/components/parameters/start"
        - name: steps
          in: query
          description: More than the maximum is a 422.
          schema: {type: integer, minimum: 0, maximum: 1000000, default: 10}
        - name: seed
          in: query
          description: Random by default. On the same graph a seed gives the same walk, however it is partitioned.
          schema: {type: integer, minimum: 0}
        - $ref: "#/components/parameters/explain_graph"
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: The start, and the record after each step. A record without neighbours gives just itself.
          content:
            application/json:
              schema:
                type: object
                required: [path]
                additionalProperties: false
                properties:
                  path: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Id"}}
                  explain: {$ref: "#/components/schemas/GraphExplain"}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/graph/related:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getRelated
      summary: Rank records by a random walk with restarts
      parameters:
        - $ref: "#/components/parameters/start"
        - name: restart
          in: query
          description: The chance that a step goes back to the start, which counts as a visit to it.
          schema: {type: number, minimum: 0, maximum: 1, default: 0.15}
        - name: steps
          in: query
          description: More than the maximum is a 422.
          schema: {type: integer, minimum: 0, maximum: 10000000, default: 100000}
        - name: seed
          in: query
          schema: {type: integer, minimum: 0, default: 0}
        - name: limit
          in: query
          description: The most records listed. It never cuts `total`.
          schema: {type: integer, minimum: 0, default: 100}
        - $ref: "#/components/parameters/explain_graph"
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: The records visited, the start among them, best first.
          content:
            application/json:
              schema:
                type: object
                required: [records, total]
                additionalProperties: false
                properties:
                  records:
                    type: array
                    items:
                      type: object
                      required: [id, score]
                      additionalProperties: false
                      properties:
                        id: {$ref: "#/components/schemas/Id"}
                        score: {type: number, minimum: 0, maximum: 1, description: Its share of all visits.}
                  total: {$ref: "#/components/schemas/Count", description: Records visited.}
                  explain: {$ref: "#/components/schemas/GraphExplain"}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/graph/partitions:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getPartitions
      summary: List the graph's partitions and their workloads
      parameters:
        - $ref: "#/components/parameters/consistency"
      responses:
        "200": {$ref: "#/components/responses/Partitions"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: repartition
      security: [{apiKey: []}]
      summary: Partition the graph anew
      description: Answers when it is done. Partitions change the cost of a query and never its answer.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                sets: {type: integer, minimum: 1, maximum: 8, default: 2}
                partitions:
                  type: integer
                  minimum: 1
                  maximum: 65536
                  description: In each set. By default one for every 4,096 records, and at most one for every two.
      responses:
        "200": {$ref: "#/components/responses/Partitions"}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/plan:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: planCollection
      summary: Predict what each algorithm would cost on these records
      parameters:
        - $ref: "#/components/parameters/consistency"
      responses:
        "200": {$ref: "#/components/responses/Plan", description: "`chosen` is the algorithm in use."}
        default: {$ref: "#/components/responses/Error"}

  /v1/collections/{name}/ranges:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getRanges
      summary: List the key ranges, and tell which are in memory
      parameters:
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: The whole server's memory, and this collection's ranges.
          content:
            application/json:
              schema:
                type: object
                required: [memory, ranges]
                additionalProperties: false
                properties:
                  memory:
                    type: object
                    required: [budget, used]
                    additionalProperties: false
                    properties:
                      budget: {type: integer, description: "`--memory`, in bytes."}
                      used: {type: integer, minimum: 0}
                  ranges:
                    type: array
                    items:
                      type: object
                      required: [range, bytes, heat, replicated]
                      additionalProperties: false
                      properties:
                        range: {type: string, description: "Its table and where it starts, `graph/N` for a partition, or `slice/N` in a collection that is spread over nodes."}
                        bytes: {type: integer, minimum: 0, description: "What its replica takes, or would."}
                        heat: {type: number, minimum: 0, description: "Its recent use, which decays."}
                        replicated: {type: boolean, description: Whether memory holds a copy.}
                        holders: {type: array, items: {type: string}, description: "In a cluster, the nodes that store it."}
                        replicas:
                          type: array
                          items: {type: string}
                          description: In a cluster, the nodes that have it in memory. Of a range that is no slice, only the answering node tells.
        default: {$ref: "#/components/responses/Error"}

  /v1/inspect:
    post:
      operationId: inspectRows
      summary: Tell how a file is read
      description: It needs no parameters, and without `value_field` finds the header by itself. Nothing is stored.
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/charset"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/escape"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/id_field"
        - $ref: "#/components/parameters/value_field"
        - $ref: "#/components/parameters/missing"
      requestBody: {$ref: "#/components/requestBodies/Rows"}
      responses:
        "200":
          description: What was found.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Inspection"}
        default: {$ref: "#/components/responses/Error"}

  /v1/hash:
    post:
      operationId: hashPicture
      summary: Hash a picture
      description: It takes JPEG, PNG, WebP, GIF, TIFF, HEIC and AVIF. Nothing is stored.
      parameters:
        - name: metric
          in: query
          schema: {enum: [pdq, phash], default: pdq}
        - name: output
          in: query
          description: A `thumbnail` is a JPEG that fits in a square of 240 pixels.
          schema: {enum: [hash, thumbnail], default: hash}
      requestBody:
        required: true
        content:
          image/*: {schema: {type: string, format: binary}}
      responses:
        "200":
          description: The picture's hash, and its size as it is shown.
          content:
            application/json:
              schema:
                type: object
                required: [hash, value, width, height, inside_width, inside_height]
                additionalProperties: false
                properties:
                  hash: {type: string, description: In hex.}
                  value: {type: string, description: What stands for the picture in a row under this metric.}
                  width: {type: integer}
                  height: {type: integer}
                  inside_width: {type: integer, description: "Without the plain border, if `pdq` found one; otherwise 0."}
                  inside_height: {type: integer}
            image/jpeg:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Error"}

  /v1/dedup:
    post:
      operationId: dedupRows
      summary: Remove the near-duplicates from a file
      description: A row is dropped only if it matches an earlier row that was kept. Nothing is stored.
      parameters:
        - $ref: "#/components/parameters/metric"
        - $ref: "#/components/parameters/radius"
        - $ref: "#/components/parameters/similarity"
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/tokens"
        - $ref: "#/components/parameters/ignore"
        - $ref: "#/components/parameters/synonyms"
        - $ref: "#/components/parameters/transforms"
        - $ref: "#/components/parameters/rule"
        - $ref: "#/components/parameters/like"
        - $ref: "#/components/parameters/bits"
        - $ref: "#/components/parameters/algorithm"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/charset"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/escape"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/id_field"
        - $ref: "#/components/parameters/value_field"
        - $ref: "#/components/parameters/missing"
        - name: output
          in: query
          schema: {enum: [kept, dropped, groups, report], default: kept}
        - $ref: "#/components/parameters/cohesion"
        - name: include
          in: query
          description: With `output=dropped`, what to add to each row. The row that it repeats then comes as `kept`.
          explode: false
          schema: {type: array, items: {enum: [value, meta]}}
      requestBody: {$ref: "#/components/requestBodies/RowsOrForm"}
      responses:
        "200":
          description: |
            The kept rows as they came, header or array included, in the charset that they came in. Or a stream of
            the dropped rows or of the groups. The `report` is one HTML file of the groups.
          content:
            text/html:
              schema: {type: string}
            text/plain:
              schema: {type: string}
            text/tab-separated-values:
              schema: {type: string}
            application/json:
              schema: {$ref: "#/components/schemas/Rows"}
            text/csv: {schema: {$ref: "#/components/schemas/Csv"}}
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Dropped"
                  - $ref: "#/components/schemas/Group"
                  - $ref: "#/components/schemas/Row"
        default: {$ref: "#/components/responses/Error"}

  /v1/join:
    post:
      operationId: joinRows
      summary: List the matching pairs in a file, or across two
      description: Nothing is stored. A row without an id goes by its line, and rows that share an id stay separate.
      parameters:
        - $ref: "#/components/parameters/metric"
        - $ref: "#/components/parameters/radius"
        - $ref: "#/components/parameters/similarity"
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/tokens"
        - $ref: "#/components/parameters/ignore"
        - $ref: "#/components/parameters/synonyms"
        - $ref: "#/components/parameters/transforms"
        - $ref: "#/components/parameters/rule"
        - $ref: "#/components/parameters/like"
        - $ref: "#/components/parameters/bits"
        - $ref: "#/components/parameters/algorithm"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/charset"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/escape"
        - $ref: "#/components/parameters/encoding"
        - $ref: "#/components/parameters/id_field"
        - $ref: "#/components/parameters/value_field"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/reducers"
        - $ref: "#/components/parameters/explain_rule"
        - name: output
          in: query
          schema: {enum: [pairs, cost], default: pairs}
        - $ref: "#/components/parameters/across"
        - $ref: "#/components/parameters/other_format"
        - $ref: "#/components/parameters/other_charset"
        - $ref: "#/components/parameters/other_header"
        - $ref: "#/components/parameters/other_escape"
        - $ref: "#/components/parameters/other_missing"
        - $ref: "#/components/parameters/other_id_field"
        - $ref: "#/components/parameters/other_value_field"
        - $ref: "#/components/parameters/other_encoding"
      requestBody: {$ref: "#/components/requestBodies/RowsOrForm"}
      responses:
        "200":
          description: |
            A stream with each pair once, or what the join counted over the distinct values. There, `algorithm` is the
            one that served most of them.
          content:
            text/csv: {schema: {$ref: "#/components/schemas/Csv"}}
            application/x-ndjson:
              schema: {$ref: "#/components/schemas/Pair"}
            application/json:
              schema:
                $ref: "#/components/schemas/Cost"
                required: [pairs]
                unevaluatedProperties: false
                properties:
                  pairs: {$ref: "#/components/schemas/Count", description: Of distinct values.}
        default: {$ref: "#/components/responses/Error"}

  /v1/match:
    post:
      operationId: matchRows
      summary: Find the rows of a table, or of two, that are the same thing
      description: |
        It learns a rule from the rows, and applies it exactly. Nothing is stored. It reads up to 2,000 columns and
        uses up to 24. Tables that do not fit in the server's working memory are a 422.
      parameters:
        - name: output
          in: query
          description: Only one table can be `merged` or `kept` (the first row of each entity), and `accuracy` needs `truth`.
          schema: {enum: [marked, pairs, merged, kept, rule, review, accuracy], default: marked}
        - name: fields
          in: query
          description: The columns to use; by default all that are of use.
          explode: false
          schema: {type: array, items: {type: string}}
        - name: value_field
          in: query
          description: The same as `fields`.
          schema: {type: string}
        - name: with
          in: query
          description: A collection, whose records are the other table. Their `value` and `meta` give its columns.
          schema: {$ref: "#/components/schemas/Name"}
        - name: map
          in: query
          description: Columns of the two tables that belong together, such as `title:name`.
          explode: false
          schema: {type: array, items: {type: string}}
        - name: many
          in: query
          description: Lets a row have several matches in the other table.
          schema: {type: boolean, default: false}
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/rule"
        - name: like
          in: query
          description: A collection whose rule to apply, so that none is learnt.
          schema: {$ref: "#/components/schemas/Name"}
        - name: labels
          in: query
          description: The text of a review, with `yes` or `no` in `same`. The answers tune the rule, and are obeyed.
          schema: {type: string}
        - name: labels_charset
          in: query
          description: How the labels are encoded.
          schema: {type: string, default: utf-8}
        - name: truth
          in: query
          description: The text of a table with the columns `id` and `entity`, or `a` and `b`.
          schema: {type: string}
        - name: truth_charset
          in: query
          description: How the truth is encoded.
          schema: {type: string, default: utf-8}
        - name: limit
          in: query
          description: The most pairs in a review.
          schema: {type: integer, minimum: 0, default: 30}
        - name: cohesion
          in: query
          description: The share of the pairs between two parts of an entity that must match.
          schema: {type: number, minimum: 0, maximum: 1, default: 0.3}
        - $ref: "#/components/parameters/explain_rule"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/charset"
        - $ref: "#/components/parameters/header"
        - $ref: "#/components/parameters/escape"
        - $ref: "#/components/parameters/id_field"
        - $ref: "#/components/parameters/missing"
        - $ref: "#/components/parameters/other_format"
        - $ref: "#/components/parameters/other_charset"
        - $ref: "#/components/parameters/other_header"
        - $ref: "#/components/parameters/other_escape"
        - $ref: "#/components/parameters/other_missing"
        - $ref: "#/components/parameters/other_id_field"
        - $ref: "#/components/parameters/other_value_field"
      requestBody: {$ref: "#/components/requestBodies/RowsOrForm"}
      responses:
        "200":
          description: |
            Marked, merged and kept rows keep their format and charset. For one table, marked rows have `entity`,
            `entity_size` and `score` in front. For two they have `match` and `score` in front, and the other's cells
            behind. Pairs are a stream, a review is CSV, and the rule and the accuracy are JSON objects.
          content:
            text/csv: {schema: {$ref: "#/components/schemas/Csv"}}
            text/tab-separated-values:
              schema: {type: string}
            application/x-ndjson:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Pair"
                  - $ref: "#/components/schemas/Row"
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Rule"
                  - $ref: "#/components/schemas/Accuracy"
                  - $ref: "#/components/schemas/Rows"
        default: {$ref: "#/components/responses/Error"}

  /v1/plan:
    get:
      operationId: planJoin
      summary: Predict what each algorithm would cost in a join of uniform values
      parameters:
        - name: records
          in: query
          required: true
          description: How many distinct values are to be joined.
          schema: {$ref: "#/components/schemas/Count"}
        - $ref: "#/components/parameters/metric"
        - $ref: "#/components/parameters/radius"
        - $ref: "#/components/parameters/similarity"
        - $ref: "#/components/parameters/date_order"
        - $ref: "#/components/parameters/decimal"
        - $ref: "#/components/parameters/tokens"
        - $ref: "#/components/parameters/ignore"
        - $ref: "#/components/parameters/synonyms"
        - $ref: "#/components/parameters/transforms"
        - $ref: "#/components/parameters/rule"
        - name: bits
          in: query
          description: For hashes; by default 64.
          schema: {$ref: "#/components/schemas/Bits"}
        - $ref: "#/components/parameters/algorithm"
        - $ref: "#/components/parameters/reducers"
      responses:
        "200": {$ref: "#/components/responses/Plan", description: "`chosen` is what `/v1/join` would run."}
        default: {$ref: "#/components/responses/Error"}

  /v1/backups:
    post:
      operationId: makeBackup
      security: [{apiKey: []}]
      summary: Make a backup
      description: A consistent checkpoint of all collections, under the data folder. Reads and writes go on.
      responses:
        "201":
          description: The backup.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Backup"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listBackups
      summary: List the backups
      responses:
        "200":
          description: All of them, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [backups]
                additionalProperties: false
                properties:
                  backups: {type: array, items: {$ref: "#/components/schemas/Backup"}}
        default: {$ref: "#/components/responses/Error"}

  /v1/backups/{name}:
    parameters:
      - {name: name, in: path, required: true, description: The backup's name., schema: {type: string}}
    delete:
      operationId: deleteBackup
      security: [{apiKey: []}]
      summary: Delete a backup
      description: An unknown one is a 404, and one that a server has open is a 409.
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Error"}

  /v1/cluster:
    get:
      operationId: getCluster
      summary: List the cluster's nodes
      description: A 404 on a single server, and a 503 while etcd cannot be reached.
      responses:
        "200":
          description: All of them, in order of `node`.
          content:
            application/json:
              schema:
                type: object
                required: [nodes, settled]
                additionalProperties: false
                properties:
                  nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
                  settled: {type: boolean, description: Whether every node is `live`.}
        default: {$ref: "#/components/responses/Error"}

  /v1/cluster/nodes/{node}:
    parameters:
      - name: node
        in: path
        required: true
        schema: {$ref: "#/components/schemas/NodeId"}
    delete:
      operationId: removeNode
      security: [{apiKey: []}]
      summary: Take a node out of the cluster for good
      description: |
        The node is `draining` until another has all the data. It is then forgotten, and its process exits. An
        unknown node is a 404, as is any on a single server. The last node is a 409.
      responses:
        "204": {description: The removal has begun.}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    apiKey: {type: http, scheme: bearer, description: The server's `--api-key`.}
    readKey: {type: http, scheme: bearer, description: The server's `--read-key`.}

  parameters:
    name:
      name: name
      in: path
      required: true
      schema: {$ref: "#/components/schemas/Name"}
    consistency:
      name: consistency
      in: query
      description: |
        In a cluster, `latest` sees every write that any node has acknowledged. `local` answers from what this node
        has, even without etcd. A single server ignores it.
      schema: {enum: [latest, local], default: latest}
    idempotency_key:
      name: Idempotency-Key
      in: header
      description: |
        Makes it safe to repeat a write to a cluster. Sent again to any node, with the same method, path, query and
        body, the write takes effect once, goes on from where it was cut, and gives the same answer. The same key
        with another request is a 409. A single server ignores the header.

        Each collection has its own keys. A key is kept for a day, or for at least ten minutes if more than 64 MiB of
        newer ones follow. That of making or dropping a collection is kept for an hour.
      schema: {type: string, minLength: 1, maxLength: 255}
    start:
      name: id
      in: query
      required: true
      description: The record to start from. A 404 if it is unknown.
      schema: {$ref: "#/components/schemas/Id"}
    explain_rule:
      name: explain
      in: query
      description: Under a rule, adds `fields` to each pair or match. Under a metric it adds nothing.
      schema: {type: boolean, default: false}
    explain_graph:
      name: explain
      in: query
      description: Adds which partitions served the query.
      schema: {type: boolean, default: false}
    metric:
      name: metric
      in: query
      description: Any that compares values.
      schema: {$ref: "#/components/schemas/Metric"}
    radius:
      name: radius
      in: query
      schema: {$ref: "#/components/schemas/Radius"}
    similarity:
      name: similarity
      in: query
      schema: {$ref: "#/components/schemas/LeastSimilarity"}
    transforms:
      name: transforms
      in: query
      description: As in a collection's settings.
      schema: {enum: ["true", "false"], default: "true"}
    picture_id:
      name: id
      in: query
      description: Names a body that is a picture. With any other body it is a 400.
      schema: {$ref: "#/components/schemas/Id"}
    date_order:
      name: date_order
      in: query
      schema: {$ref: "#/components/schemas/DateOrder"}
    decimal:
      name: decimal
      in: query
      schema: {$ref: "#/components/schemas/DecimalMark"}
    tokens:
      name: tokens
      in: query
      schema: {$ref: "#/components/schemas/Tokens"}
    ignore:
      name: ignore
      in: query
      explode: false
      schema: {$ref: "#/components/schemas/Ignore"}
    synonyms:
      name: synonyms
      in: query
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Synonyms"}
    rule:
      name: rule
      in: query
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Rule"}
    like:
      name: like
      in: query
      description: |
        A collection, whose settings stand in for those that are not given. It takes the place of `metric` and
        `rule`.
      schema: {$ref: "#/components/schemas/Name"}
    filter:
      name: filter
      in: query
      description: |
        Only records whose `meta` passes count, before `k`, `limit` and `total`; in a pair, both must. Each key is a
        field, or a path with dots. It maps to a value, or to an object of operators, which must all hold. A number
        compares exactly, also with a string that is a number. A missing field is null. An array passes if any
        element does, and passes `ne` if none is equal. At most 32 KiB and 100 conditions.
      example: {shop: a, year: {gte: 2020}, tag: {in: [x, "y"]}}
      content:
        application/json:
          schema:
            type: object
            additionalProperties:
              type: [string, number, boolean, "null", object]
              minProperties: 1
              additionalProperties: false
              properties:
                eq: {type: [string, number, boolean, "null"]}
                ne: {type: [string, number, boolean, "null"]}
                in: {type: array, items: {type: [string, number, boolean, "null"]}}
                gt: {type: [string, number]}
                gte: {type: [string, number]}
                lt: {type: [string, number]}
                lte: {type: [string, number]}
    across:
      name: across
      in: query
      description: |
        Only pairs that differ in this field of `meta`, compared as in `filter`. A missing field is null. A join
        refuses a field that no row has.
      schema: {type: string, minLength: 1}
    cohesion:
      name: cohesion
      in: query
      description: |
        Splits groups that only a chain holds together. Parts are joined closest pair first, and only if at least
        this share of all the pairs between them match. Copies of a value and linked records always stay together.
        0 gives connected components. A 422 if the pairs of different values do not fit in memory.
      schema: {type: number, minimum: 0, maximum: 1, default: 0}
    similarity_override:
      name: similarity
      in: query
      description: Replaces the collection's, with a lower or a higher one. The answer stays exact. A 400 if it has none.
      schema: {$ref: "#/components/schemas/LeastSimilarity"}
    radius_override:
      name: radius
      in: query
      description: Replaces the collection's radius, with a smaller or a larger one. The answer stays exact. A 400 if it has none.
      schema: {$ref: "#/components/schemas/Radius"}
    bits:
      name: bits
      in: query
      description: For hashes; by default, what the longest value needs.
      schema: {$ref: "#/components/schemas/Bits"}
    algorithm:
      name: algorithm
      in: query
      schema: {$ref: "#/components/schemas/Algorithm"}
    reducers:
      name: reducers
      in: query
      description: How many reducers `naive` spreads its comparisons over. Other algorithms ignore it.
      schema: {type: integer, minimum: 1, default: 1}
    format:
      name: format
      in: query
      description: Overrides the Content-Type.
      schema: {enum: [json, ndjson, csv, tsv, lines]}
    charset:
      name: charset
      in: query
      description: How the body's text is encoded, such as `windows-1252`. The Content-Type may say it instead.
      schema: {type: string, default: utf-8}
    header:
      name: header
      in: query
      description: |
        The line that holds a table's header. With `none` there is none, and the columns are named `1`, `2` and so
        on. Either makes the body a table.
      schema:
        anyOf: [{type: integer, minimum: 1}, {const: none}]
    escape:
      name: escape
      in: query
      description: |
        How a table's cell holds a quote: doubled (`quote`), after a backslash as MySQL writes it (`backslash`), or as
        plain text, because no cell is quoted (`none`). Without it quotes are doubled, and one in doubt is refused.
      schema: {enum: [quote, backslash, none]}
    missing:
      name: missing
      in: query
      description: |
        The whole cells that mean "no value"; empty for none. The default holds for tables alone, and in this letter
        case: `N/A n/a #N/A NA <NA> NULL null NaN nan None \N - ?`.
      explode: false
      schema: {type: array, items: {type: string}}
    encoding:
      name: encoding
      in: query
      description: How hashes given as text are written. Hex may have any letter case and a leading `0x`.
      schema: {enum: [hex, decimal, binary, base64], default: hex}
    id_field:
      name: id_field
      in: query
      description: The column or JSON field that holds the id. `doc.id` is a path into nested JSON.
      schema: {type: string, default: id}
    value_field:
      name: value_field
      in: query
      description: |
        The column or JSON field that holds the value. `name,city` joins several with a space. `doc.text` is a path
        into nested JSON, unless a field has that whole name.
      schema: {type: string, default: value}
    other_format:
      name: other_format
      in: query
      description: "`format` for the second input; by default as for the first."
      schema: {enum: [json, ndjson, csv, tsv, lines]}
    other_charset:
      name: other_charset
      in: query
      description: "`charset` for the second input; by default as for the first."
      schema: {type: string}
    other_header:
      name: other_header
      in: query
      description: "`header` for the second input; by default as for the first."
      schema: {anyOf: [{type: integer, minimum: 1}, {const: none}]}
    other_escape:
      name: other_escape
      in: query
      description: "`escape` for the second input; by default as for the first."
      schema: {enum: [quote, backslash, none]}
    other_missing:
      name: other_missing
      in: query
      description: "`missing` for the second input; by default as for the first."
      explode: false
      schema: {type: array, items: {type: string}}
    other_encoding:
      name: other_encoding
      in: query
      description: "`encoding` for the second input; by default as for the first."
      schema: {enum: [hex, decimal, binary, base64]}
    other_id_field:
      name: other_id_field
      in: query
      description: "`id_field` for the second input; by default as for the first."
      schema: {type: string}
    other_value_field:
      name: other_value_field
      in: query
      description: "`value_field` for the second input; by default as for the first."
      schema: {type: string}
    include:
      name: include
      in: query
      description: What to add to each match.
      explode: false
      schema: {type: array, items: {enum: [value, meta]}}

  requestBodies:
    Rows:
      content:
        text/plain:
          schema: {type: string}
          example: |
            8f373714acfcf4d0 harbour.jpg
            8f373714acfcf4d3 harbour-small.jpg
        text/csv:
          schema: {type: string}
          example: |
            id,value
            1,Zoë Brandt
        text/tab-separated-values:
          schema: {type: string}
        application/json:
          schema: {$ref: "#/components/schemas/Rows"}
        application/x-ndjson:
          schema: {$ref: "#/components/schemas/Row"}
    RowsOrPicture:
      description: |
        Under `pdq` and `phash` a JPEG, PNG, WebP, GIF, TIFF, HEIC or AVIF picture of up to 250 million pixels is one
        row. Its value comes back as its plain hash, except in an export, which adds what it takes to store it again.
      content:
        text/plain: {schema: {type: string}}
        text/csv: {schema: {type: string}}
        text/tab-separated-values: {schema: {type: string}}
        application/json: {schema: {$ref: "#/components/schemas/Rows"}}
        application/x-ndjson: {schema: {$ref: "#/components/schemas/Row"}}
        image/*: {schema: {type: string, format: binary}}
    RowsOrForm:
      content:
        text/plain: {schema: {type: string}}
        text/csv: {schema: {type: string}}
        text/tab-separated-values: {schema: {type: string}}
        application/json: {schema: {$ref: "#/components/schemas/Rows"}}
        application/x-ndjson: {schema: {$ref: "#/components/schemas/Row"}}
        multipart/form-data:
          schema:
            type: object
            description: |
              A file's name, or else its Content-Type, tells its format, and it may be gzipped. Any other part is the
              parameter of its name, in up to 16 KiB.
            required: [file]
            properties:
              file: {type: string, contentMediaType: application/octet-stream, description: The rows.}
              other: {type: string, contentMediaType: application/octet-stream, description: Not for dedup.}
              rule: {$ref: "#/components/schemas/Rule"}
              labels: {type: string, contentMediaType: application/octet-stream, description: Only for match.}
              truth: {type: string, contentMediaType: application/octet-stream, description: Only for match.}

  responses:
    Collection:
      description: The collection.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Collection"}
    Record:
      description: The record.
      content:
        application/json:
          schema:
            type: object
            required: [id, value, meta, group]
            additionalProperties: false
            properties:
              id: {$ref: "#/components/schemas/Id"}
              value: {$ref: "#/components/schemas/Value"}
              meta: {type: object}
              expires_at: {$ref: "#/components/schemas/ExpiresAt"}
              read_as: {$ref: "#/components/schemas/ReadAs"}
              group: {type: [string, "null"], description: The name of its group; null if it has no match and no link.}
    Pairs:
      description: A stream with each pair once.
      content:
        text/csv: {schema: {$ref: "#/components/schemas/Csv"}}
        application/x-ndjson:
          schema: {$ref: "#/components/schemas/Pair"}
    Partitions:
      description: The partitions; none before the first are built.
      content:
        application/json:
          schema:
            type: object
            required: [partitions]
            additionalProperties: false
            properties:
              partitions: {type: array, items: {$ref: "#/components/schemas/Partition"}}
    Plan:
      description: Predicted costs.
      content:
        application/json:
          schema:
            type: object
            required: [chosen, algorithms]
            additionalProperties: false
            properties:
              chosen: {$ref: "#/components/schemas/Scheme", description: The one that serves most values. It may be a fallback.}
              algorithms:
                type: array
                items:
                  $ref: "#/components/schemas/Cost"
                  required: [skyline]
                  unevaluatedProperties: false
                  properties:
                    skyline:
                      type: boolean
                      description: No other is as cheap in map, communication and comparisons, and cheaper in one.
    Error:
      description: |
        | status | code | when |
        | --- | --- | --- |
        | 400 | `bad_request` | a parameter, a setting or the request itself is wrong |
        | 400 | `bad_value` | a row is wrong, or past a limit |
        | 401 | `unauthorized` | the key is missing or wrong; comes with `WWW-Authenticate` |
        | 403 | `forbidden` | a write with the read key; a foreign `Origin`; on loopback without a key, a foreign `Host` |
        | 404 | `not_found` | no such route, collection, record, link, backup or node |
        | 405 | `bad_method` | `Allow` lists the route's methods |
        | 409 | `conflict` | the collection exists with other settings; there are 100,000 collections already; the backup is in use; the `Idempotency-Key` came with another request; the node is the last one |
        | 410 | `cursor_expired` | the feed must be read again from its start |
        | 413 | `too_large` | the body, once decompressed, is past `--max-body`; a temporary file is past `--max-temporary`; a row is too long for `--memory` |
        | 422 | `too_costly` | the algorithm cannot finish, and the message has its predicted cost and a better choice; or a graph query is past a limit |
        | 500 | `internal` | a fault in the server |
        | 503 | `overloaded` | too many connections, requests or long polls; too little memory or temporary space; or shutting down; `Retry-After` says when to try again |
        | 503 | `unavailable` | a cluster cannot serve this now; nothing has changed, so the request may be sent again, to any node |
        | 503 | `outcome_unknown` | some or all of a write to a cluster may have happened; send it again with the same `Idempotency-Key` |
        | 507 | `disk_full` | the data folder has no room |
      content:
        application/json:
          schema:
            type: object
            required: [error]
            additionalProperties: false
            properties:
              error: {$ref: "#/components/schemas/Error"}

  schemas:
    Count: {type: integer, minimum: 0}
    Error:
      type: object
      required: [code, message]
      additionalProperties: false
      properties:
        code:
          enum: [bad_request, bad_value, unauthorized, forbidden, not_found, bad_method, conflict,
                 cursor_expired, too_large, too_costly, internal, overloaded, unavailable, outcome_unknown,
                 disk_full]
        message: {type: string, minLength: 1, description: What was wrong and what to do.}
        draft: {$ref: "#/components/schemas/Draft"}
        rows: {$ref: "#/components/schemas/RowErrors"}
    Draft:
      type: string
      description: |
        The message with blanks, for a client that advises its users in its own terms. It is left out if there is
        nothing to fill in. `⟦header⟧` and `⟦header=none⟧` stand for an option. `⟦create_collection:create it first⟧`
        stands for a step, and has plain words for it after the colon. `⟦⟦⟧` stands for the character `⟦`.
    Backup:
      type: object
      required: [name, path, bytes]
      additionalProperties: false
      properties:
        name: {type: string}
        path: {type: string, description: The folder; a server started with `--data` on it serves the backup.}
        bytes: {$ref: "#/components/schemas/Count"}
    NodeId: {type: string, pattern: "^[0-9a-f]{16}$", description: It stays with the node's data folder.}
    Node:
      type: object
      required: [node, url, state, bytes, load, lag]
      additionalProperties: false
      properties:
        node: {$ref: "#/components/schemas/NodeId"}
        url: {type: string, description: Where the other nodes reach it.}
        state: {enum: [joining, live, draining, lost]}
        bytes: {$ref: "#/components/schemas/Count", description: What its data takes on disk.}
        load: {$ref: "#/components/schemas/Count", description: Its index probes a second.}
        lag: {$ref: "#/components/schemas/Count", description: The commits that it has yet to apply.}
    Distance:
      type: number
      minimum: 0
      description: The bits that differ, the edits or the days, as an integer, or the difference of two numbers. Under a threshold of similarity, 1 minus the similarity.
    Similarity:
      type: number
      minimum: 0
      maximum: 1
      description: Only under a rule, or where the threshold is a `similarity`.
    Csv:
      type: string
      description: |
        A header row, then a row for each object of the stream, in UTF-8 with CRLF. Arrays and objects are JSON
        text, and null is an empty cell. Text that starts with `=`, `+`, `-`, `@`, tab or CR gets a `'` in front,
        so that no spreadsheet runs it, as does a `value` that is a text in brackets or braces, and any of these
        behind one or more `'`. An export of records or links that is posted back loses that `'` again. Only the
        kept rows of `/v1/dedup` come back untouched.
    Name: {type: string, pattern: "^[A-Za-z0-9_-]{1,64}$"}
    Id: {type: string, maxLength: 512, description: Up to 512 bytes.}
    Line:
      type: integer
      minimum: 1
      description: The line where the row starts; in JSON other than a row a line, the row's position.
    Value:
      $ref: "#/components/schemas/SentValue"
      description: A hash comes back as full-width lower-case hex, and any other value as it was sent.
    Metric:
      type: string
      default: hamming
      description: One of those that `GET /v1/metrics` describes. A collection with a rule has `rule` here.
    MetricDescription:
      type: object
      required: [name, summary, values, settings, one_of, algorithms]
      additionalProperties: false
      properties:
        name: {type: string}
        summary: {type: string, description: "What it is for, and what it measures."}
        values:
          enum: [hash, text, text_or_array, anything]
          description: What a value may be. With `anything` no values are compared, and only links join records.
        pictures: {type: boolean, description: Whether a body may be a picture.}
        settings:
          type: array
          description: Those that it takes besides `metric` and `algorithm`.
          items:
            type: object
            required: [name, type, help, required, choices]
            additionalProperties: false
            properties:
              name: {type: string}
              type: {enum: [string, integer, number, boolean, array, object]}
              help: {type: string}
              required: {type: boolean}
              choices: {type: array, items: {type: string}, description: Empty if any value will do.}
        one_of:
          type: array
          items: {type: string}
          description: The settings of which exactly one must be given, though none is `required`; mostly empty.
        algorithms: {type: array, items: {$ref: "#/components/schemas/Algorithm"}}
    DateOrder:
      enum: [dmy, mdy, ymd]
      description: |
        How to read a date such as 01/02/24; by default as the rest of its column shows. In a store or a search it
        replaces the collection's, and serves the clauses of a rule that have none.
    DecimalMark:
      enum: [point, comma]
      description: How to read a number such as 1,234; by default as its column shows, or else `point`. It is given as `date_order` is.
    Radius:
      type: number
      minimum: 0
      description: The largest distance that is a match. Only `numeric` takes a fraction. By default 31 for `pdq`, and 8 for `phash`.
    LeastSimilarity:
      type: number
      exclusiveMinimum: 0
      maximum: 1
      description: |
        The least similarity that is a match. It is exact, so 28/35 meets 0.8. For `levenshtein` and `osa` it is
        1 minus the edits over the longer length, and for `indel` over the sum of the lengths.
    Bits: {type: integer, minimum: 1, maximum: 4096, description: The width of a hash.}
    Tokens:
      type: string
      pattern: "^(words|whitespace|(words|chars):[0-9]+)$"
      default: words
      description: |
        How a text becomes a set: at Unicode word breaks, at whitespace, or as every run
        of N words or characters, with N up to 1000. A text shorter than N is one token.
    Ignore:
      type: array
      items: {enum: [case, accents, punctuation, spaces]}
      default: []
      description: What makes no difference between texts.
    Synonyms:
      type: object
      additionalProperties: {type: string}
      default: {}
      description: Whole words or phrases, and what replaces each after `ignore`.
    Scheme: {type: string, not: {const: auto}, description: One of the metric's `algorithms`.}
    Algorithm:
      type: string
      default: auto
      description: It changes the cost and never the answer. One that does not fit the metric is a 400 that lists those that do.
    Settings:
      type: object
      description: A setting that the metric does not take, or that it needs and is not given, is a 400 that names it.
      additionalProperties: false
      properties:
        metric: {$ref: "#/components/schemas/Metric"}
        radius: {$ref: "#/components/schemas/Radius"}
        similarity: {$ref: "#/components/schemas/LeastSimilarity"}
        date_order: {$ref: "#/components/schemas/DateOrder"}
        decimal: {$ref: "#/components/schemas/DecimalMark"}
        bits: {$ref: "#/components/schemas/Bits", default: 64}
        tokens: {$ref: "#/components/schemas/Tokens"}
        ignore: {$ref: "#/components/schemas/Ignore"}
        synonyms: {$ref: "#/components/schemas/Synonyms"}
        transforms:
          type: boolean
          default: true
          description: Under `pdq`, whether pictures also match when turned, mirrored or set in a plain border.
        rule: {$ref: "#/components/schemas/Rule"}
        algorithm: {$ref: "#/components/schemas/Algorithm"}
        ttl: {$ref: "#/components/schemas/Ttl"}
    Rule:
      type: object
      description: |
        Takes the place of `metric` and `value_field`. It is a clause, which has a `field` and the settings of any
        metric, or one of `all`, `any` and `at_least`. A whole rule may instead be a `score` with `among`, as
        `/v1/match` learns it. It has at most 256 clauses, 8 levels and 16 MiB. A wrong rule is
        a 400 with the path of the clause, and so is one that two empty rows would meet.
      oneOf:
        - required: [field, metric]
        - required: [all]
        - required: [any]
        - required: [at_least, of]
        - required: [score, among]
      properties:
        field: {$ref: "#/components/schemas/Field"}
        metric: {$ref: "#/components/schemas/Metric"}
        blank: {enum: [differ, match], default: differ, description: Whether the clause holds where either side is blank.}
        all: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Rule"}}
        any: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Rule"}}
        at_least: {type: number, description: What the weights of those in `of` that hold must add up to.}
        of: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Rule"}}
        weight: {type: number, default: 1, description: Only within `of`. It may be negative.}
        score: {$ref: "#/components/schemas/Score"}
        among: {$ref: "#/components/schemas/Rule", description: Only the pairs that meet this are scored.}
        tables:
          type: object
          description: Only at the top. Clauses name these in `word_weights` and `common`.
          additionalProperties: {type: object}
    Score:
      type: object
      description: Each field earns a weight for how near two rows are in it. A blank earns nothing.
      required: [at_least, of]
      additionalProperties: false
      properties:
        at_least: {type: number, description: What the weights must add up to.}
        of:
          type: array
          minItems: 1
          items:
            type: object
            description: A clause, with points in the place of its threshold.
            required: [field, metric]
            oneOf: [{required: [by_similarity]}, {required: [by_distance]}]
            properties:
              field: {$ref: "#/components/schemas/Field"}
              metric: {$ref: "#/components/schemas/Metric"}
              by_similarity: {$ref: "#/components/schemas/Points"}
              by_distance: {$ref: "#/components/schemas/Points"}
              or_swapped: {$ref: "#/components/schemas/Field", description: The field that gets mixed up with this one.}
              common:
                type: [string, object]
                description: 'A table, or its name, of the most that common values earn, such as `{"4": ["Smith"]}`.'
        and:
          type: array
          maxItems: 64
          description: Further sums, each over some of the fields, that a pair must reach too.
          items:
            type: object
            required: [at_least, from]
            additionalProperties: false
            properties:
              at_least: {type: number}
              from: {type: array, items: {$ref: "#/components/schemas/Field"}}
        or_equal_in:
          type: integer
          minimum: 1
          description: Rows that are equal in every field match whatever they earn, if so many fields are filled.
    Points:
      type: array
      description: Each is a similarity or a distance, and its weight. The weight is straight between them, and level beyond.
      minItems: 2
      maxItems: 64
      items: {type: array, minItems: 2, maxItems: 2, items: {type: number}}
    Quality:
      type: object
      description: Over pairs of rows.
      required: [precision, recall, f1, found_pairs]
      properties:
        precision: {type: number}
        recall: {type: number}
        f1: {type: number}
        found_pairs: {$ref: "#/components/schemas/Count"}
    Accuracy:
      $ref: "#/components/schemas/Quality"
      required: [true_pairs, sweep, false_matches, missed]
      properties:
        true_pairs: {$ref: "#/components/schemas/Count"}
        sweep:
          type: array
          description: The quality if only pairs of at least each `similarity` matched.
          items:
            $ref: "#/components/schemas/Quality"
            required: [similarity]
            properties:
              similarity: {$ref: "#/components/schemas/Similarity"}
        false_matches: {$ref: "#/components/schemas/Mistakes"}
        missed: {$ref: "#/components/schemas/Mistakes"}
    Mistakes:
      type: array
      description: The worst come first.
      items:
        type: object
        required: [a, b, similarity]
        properties:
          a: {$ref: "#/components/schemas/Id"}
          b: {$ref: "#/components/schemas/Id"}
          similarity: {$ref: "#/components/schemas/Similarity"}
    Field:
      type: [string, array]
      items: {type: string}
      description: A column, or a path into JSON. Those in a list are joined with spaces.
    Measures:
      type: array
      description: With `explain`, what each clause of the rule made of the pair, in the order of the rule.
      items:
        type: object
        required: [path, field, metric, blank, held]
        additionalProperties: false
        properties:
          path: {type: string, description: "Such as `any[1].all[0]`; empty if the rule is one clause."}
          field: {$ref: "#/components/schemas/Field"}
          metric: {$ref: "#/components/schemas/Metric"}
          distance: {$ref: "#/components/schemas/Distance", description: Also past the threshold. A blank has none.}
          similarity: {$ref: "#/components/schemas/Similarity"}
          blank: {type: boolean, description: Whether either side lacks the field.}
          held: {type: boolean}
          weight: {type: number, description: "Under a `score`, what the field earned. It held if that is above 0."}
    Ttl:
      type: integer
      minimum: 0
      maximum: 3153600000
      description: |
        The seconds from a record's last store until it is deleted; no answer holds it a second later. 0 is for
        ever, and is left out of a collection's settings.
    ReadAs:
      description: |
        The `decimal` or `date_order` by which this value was read, if it can be read in two ways.
        Under a rule it is an object, with a name for each field that needs one.
      anyOf:
        - enum: [point, comma, dmy, mdy, ymd]
        - type: object
          additionalProperties: {enum: [point, comma, dmy, mdy, ymd]}
    ExpiresAt:
      type: string
      format: date-time
      description: When the record expires, in UTC. It comes with the value or meta of a record that has a `ttl`.
    Collection:
      type: object
      required: [name, settings, records, groups, links]
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/Name"}
        settings: {$ref: "#/components/schemas/Settings"}
        records: {$ref: "#/components/schemas/Count"}
        groups: {$ref: "#/components/schemas/Count"}
        links: {$ref: "#/components/schemas/Count"}
        has_decimal_commas:
          const: true
          description: Comes once a number with a decimal comma has been stored. A lone `1,234` then needs `decimal`.
    SentValue:
      type: [string, number, array, object, boolean, "null"]
      description: |
        A hash is text as `encoding` says or, up to 64 bits, an integer; a negative one is two's complement. Lost
        leading zeros are put back, but above 64 bits a value with half the digits or fewer is refused as another
        kind of hash. Other metrics take text, and some also an array of strings and integers, in which `1` is `"1"`.
        Under a rule it is an object of the rule's fields, which may also stand at the top of the row.
        A metric that compares no values takes any, needs none, and counts each as empty.
        A value that is blank, null, absent or without tokens is stored and matches nothing.
    Row:
      type: object
      properties:
        id: {type: [string, integer, "null"]}
        value: {$ref: "#/components/schemas/SentValue"}
        meta: {type: object, description: At most 64 deep.}
        read_as: {description: "As an export has it, where dates or numbers are compared. Elsewhere it is one more field of `meta`."}
    Rows:
      anyOf:
        - $ref: "#/components/schemas/Row"
        - type: array
          items:
            anyOf:
              - $ref: "#/components/schemas/Row"
              - $ref: "#/components/schemas/SentValue"
    SentLink:
      type: object
      required: [a, b]
      properties:
        a: {type: [string, integer]}
        b: {type: [string, integer]}
    RowErrors:
      type: array
      maxItems: 100
      description: The first 100 bad rows.
      items:
        type: object
        required: [line, message]
        additionalProperties: false
        properties:
          line: {$ref: "#/components/schemas/Line"}
          message: {type: string}
          draft: {$ref: "#/components/schemas/Draft"}
    Matches:
      type: array
      description: Nearest first, then oldest.
      items:
        type: object
        required: [id, distance]
        additionalProperties: false
        properties:
          id: {$ref: "#/components/schemas/Id"}
          distance: {$ref: "#/components/schemas/Distance"}
          similarity: {$ref: "#/components/schemas/Similarity"}
          value: {$ref: "#/components/schemas/Value"}
          meta: {type: object}
          expires_at: {$ref: "#/components/schemas/ExpiresAt"}
          fields: {$ref: "#/components/schemas/Measures"}
    Explain:
      type: object
      required: [algorithm, probes, disk_probes, candidates]
      additionalProperties: false
      properties:
        algorithm: {$ref: "#/components/schemas/Scheme", description: "The one that served this query, which is `naive` if it scanned."}
        probes: {$ref: "#/components/schemas/Count", description: Index keys read.}
        disk_probes: {$ref: "#/components/schemas/Count", description: Probes that went to RocksDB or its cache.}
        candidates: {$ref: "#/components/schemas/Count", description: Values compared with the query.}
    GraphExplain:
      type: object
      required: [partitions, kind]
      additionalProperties: false
      properties:
        partitions: {$ref: "#/components/schemas/Count", description: Partitions whose lists were read.}
        kind:
          enum: [primary, dynamic, index]
          description: Of the partition that the query was routed to; `index` if there was none.
        nodes: {type: integer, minimum: 1, description: "In a cluster, the nodes from which the query read the graph."}
    Partition:
      type: object
      required: [partition, kind, set, records, bytes, cut_edges, internal_queries, crossing_queries, replicated]
      additionalProperties: false
      properties:
        partition: {$ref: "#/components/schemas/Count", description: The N of its range `graph/N`.}
        kind: {enum: [primary, dynamic]}
        set: {type: [integer, "null"], minimum: 0, description: Counted from 0; null for a dynamic partition.}
        records: {$ref: "#/components/schemas/Count"}
        bytes: {$ref: "#/components/schemas/Count"}
        cut_edges: {$ref: "#/components/schemas/Count", description: Edges that leave it.}
        internal_queries: {$ref: "#/components/schemas/Count", description: Routed to it and answered within it.}
        crossing_queries: {$ref: "#/components/schemas/Count", description: Routed to it but not answered within it.}
        replicated: {type: boolean, description: Whether memory holds a copy.}
    Stored:
      type: object
      required: [stored, replaced, unchanged, skipped, empty, matched, failed, errors, results]
      additionalProperties: false
      properties:
        stored: {$ref: "#/components/schemas/Count"}
        replaced:
          $ref: "#/components/schemas/Count"
          description: Those of `stored` that took the place of a record, or of an earlier row, with the same id.
        unchanged: {$ref: "#/components/schemas/Count"}
        skipped: {$ref: "#/components/schemas/Count", description: Left out by `on_match=skip`.}
        empty: {$ref: "#/components/schemas/Count", description: Rows with an empty value.}
        matched: {$ref: "#/components/schemas/Count", description: Rows with at least one match.}
        results_omitted:
          type: integer
          minimum: 1
          description: |
            Only in the answer to a store that was repeated under its `Idempotency-Key`, if its results were past
            256 KiB. So many results, of rows that an earlier try stored, are not listed. The counts are whole.
        failed: {$ref: "#/components/schemas/Count", description: Left out by `on_error=skip`.}
        errors: {$ref: "#/components/schemas/RowErrors"}
        results:
          type: array
          items:
            type: object
            required: [line, id, stored, matches, total]
            additionalProperties: false
            properties:
              line: {$ref: "#/components/schemas/Line"}
              id: {type: [string, "null"], description: Null for a skipped row that came without one.}
              stored: {type: boolean, description: False if the row was skipped or unchanged.}
              matches: {$ref: "#/components/schemas/Matches"}
              total: {$ref: "#/components/schemas/Count"}
    Inspection:
      type: object
      required: [format, header, rows, columns, sample, settings]
      additionalProperties: false
      properties:
        format: {enum: [json, ndjson, csv, tsv, lines]}
        header: {type: [integer, "null"], minimum: 1, description: The line of a table's header.}
        rows: {$ref: "#/components/schemas/Count"}
        columns:
          type: array
          description: Nested JSON fields are named by their path. Lines have `value`, and perhaps `id`.
          items:
            type: object
            required: [name, kind, filled, distinct]
            additionalProperties: false
            properties:
              name: {type: string}
              kind: {enum: [hash, number, text, list, empty]}
              filled: {$ref: "#/components/schemas/Count", description: Rows that have a value in it.}
              distinct: {$ref: "#/components/schemas/Count"}
        sample:
          type: array
          maxItems: 5
          description: The first rows, as the text of each column.
          items: {type: object, additionalProperties: {type: string}}
        settings: {type: object, description: Parameters to try on `/v1/dedup`. They are a suggestion.}
    Pair:
      type: object
      required: [a, b, distance]
      additionalProperties: false
      properties:
        a: {$ref: "#/components/schemas/Id", description: "The older, unless two collections are joined."}
        b: {$ref: "#/components/schemas/Id"}
        distance: {$ref: "#/components/schemas/Distance"}
        similarity: {$ref: "#/components/schemas/Similarity"}
        fields: {$ref: "#/components/schemas/Measures"}
    Figure:
      type: number
      minimum: 0
      description: A whole number up to 2^53 is exact. Any other has four significant digits, and is at most 1e308.
    Cost:
      type: object
      description: Of joining distinct values with each other in one map, shuffle and reduce.
      required: [algorithm, map, communication, comparisons, reducers]
      properties:
        algorithm: {$ref: "#/components/schemas/Scheme"}
        map: {$ref: "#/components/schemas/Figure", description: Keys that one value is sent to.}
        communication: {$ref: "#/components/schemas/Figure", description: Keys that all values are sent to.}
        comparisons: {$ref: "#/components/schemas/Figure", description: Of one value with another.}
        reducers: {$ref: "#/components/schemas/Figure", description: Keys under which some value is stored.}
        fallback:
          type: object
          description: Only if some values, such as long strings, are left to another algorithm. The figures cover both.
          required: [algorithm, share]
          additionalProperties: false
          properties:
            algorithm: {$ref: "#/components/schemas/Scheme"}
            share: {type: number, minimum: 0, maximum: 1, description: Of the values.}
    Group:
      type: object
      description: Two or more records connected by matches and links.
      required: [group, size, ids]
      additionalProperties: false
      properties:
        group: {$ref: "#/components/schemas/Id", description: The id of the oldest member.}
        size: {type: integer, minimum: 2}
        ids: {type: array, items: {$ref: "#/components/schemas/Id"}, description: Oldest first.}
    Dropped:
      type: object
      required: [line, id, duplicate_of, distance]
      additionalProperties: false
      properties:
        line: {$ref: "#/components/schemas/Line"}
        id: {$ref: "#/components/schemas/Id"}
        duplicate_of: {$ref: "#/components/schemas/Id", description: "The nearest kept row, then the oldest."}
        value: {$ref: "#/components/schemas/Value"}
        meta: {type: object}
        kept:
          type: object
          description: That row, if anything is to be included.
          required: [id]
          additionalProperties: false
          properties:
            id: {$ref: "#/components/schemas/Id"}
            value: {$ref: "#/components/schemas/Value"}
            meta: {type: object}
        distance: {$ref: "#/components/schemas/Distance"}
        similarity: {$ref: "#/components/schemas/Similarity"}
    Change:
      oneOf:
        - type: object
          description: A new pair; `a` is the older.
          required: [op, a, b, distance]
          additionalProperties: false
          properties:
            op: {const: pair}
            a: {$ref: "#/components/schemas/Id"}
            b: {$ref: "#/components/schemas/Id"}
            distance: {$ref: "#/components/schemas/Distance"}
            similarity: {$ref: "#/components/schemas/Similarity"}
        - type: object
          description: The record was deleted or replaced, which ends all its pairs.
          required: [op, id]
          additionalProperties: false
          properties:
            op: {const: remove}
            id: {$ref: "#/components/schemas/Id"}
