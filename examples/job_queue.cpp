// Four workers share one queue. A job that fails is retried, and on shutdown the pool finishes what it has accepted.
#include <errand/errand.hpp>
#include <iostream>

using namespace errand;
using namespace std::chrono_literals;

struct Resize {
  int image;
  int attempt = 1;
  using reply_type = int;
};
struct Archive {
  Pid report_to;
};

void resize(Call<Resize> job) {
  if (job->image % 5 == 0 && job->attempt < 3) throw std::runtime_error{"out of film"};
  job.reply(job->attempt);
}

void archive(Archive job) {
  sleep_for(2ms);
  send(job.report_to, true);
}

int resize_with_retries(const Name& jobs, int image) {
  for (Resize job{image};; ++job.attempt) {
    try {
      return call(jobs, job);
    } catch (const CallError&) {
      if (job.attempt == 5) throw;
    }
  }
}

int main() {
  run([] {
    const Name jobs{"jobs"};
    Supervisor tree = supervise({}, {pool("workers", jobs, 4, server(0, resize, archive)).shutdown(10s)});

    for (int image = 4; image <= 6; ++image)
      std::cout << "image " << image << " resized on attempt " << resize_with_retries(jobs, image) << '\n';

    for (int count = 0; count < 20; ++count) send(jobs, Archive{self()});
    tree.stop();
    int archived = 0;
    while (receive<bool>(0s)) ++archived;
    std::cout << archived << " of 20 queued jobs finished before the pool stopped\n";
    std::cout << "a job sent now is " << (send(jobs, Archive{self()}) ? "accepted" : "refused") << '\n';
  });
}
