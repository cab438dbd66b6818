// Two requests are in flight at once, and the code still reads from top to bottom.
#include <cmath>
#include <errand/errand.hpp>
#include <iostream>

using namespace errand;
using namespace std::chrono_literals;

struct Sin {
  double x;
  using reply_type = double;
};
struct Cos {
  double x;
  using reply_type = double;
};

int main() {
  run([] {
    const Pid sines = spawn_link([] {
      for (;;) receive([](Call<Sin> sin) { sin.reply(std::sin(sin->x)); });
    });
    const Pid cosines = spawn_link([] {
      for (;;) receive([](Call<Cos> cos) { cos.reply(std::cos(cos->x)); });
    });

    auto sin = request(sines, Sin{0.5}, 1s);
    auto cos = request(cosines, Cos{0.25}, 1s);
    std::cout << "sin(0.5) * cos(0.25) = " << sin.get() * cos.get() << '\n';
  });
}
