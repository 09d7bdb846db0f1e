#include <nearjoin/client.h>

#include <iostream>

int main(int argc, char** argv) {
  using namespace nearjoin::client;
  if (argc != 2) return 2;
  try {
    const Client client({.url = argv[1]});
    client.create("names", {.metric = Metric::osa, .radius = 1});
    client.add("names", Rows::of({{"a", "Martha"}, {"b", "Marhta"}, {"c", "Quentin"}}));
    client.pairs("names", [](const Pair& pair) { std::cout << pair.a << ' ' << pair.b << '\n'; });
    client.drop("nothing");
  } catch (const Error& failure) {
    std::cout << failure.status() << '\n';
  }
}
