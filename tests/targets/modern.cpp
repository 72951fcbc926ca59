// What recent C++ and its compilers make more of than the source shows. It prints its rounds.
#include <coroutine>
#include <cstdio>

static volatile long sink;

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };

  std::coroutine_handle<> handle;
};

[[gnu::noinline]] Task count_to(int limit) {
  for (int i = 0; i < limit; ++i) {
    sink = i;
    co_await std::suspend_always();
  }
}

struct Abstract {
  [[gnu::noinline]] virtual ~Abstract() { sink = 1; }
  virtual void act() = 0;
};

struct Concrete : Abstract {
  void act() override {}
};

struct Reading {
  _Float16 half = 2.5;
  _Complex float pair = 1;
  const char* unit = "\u00b5s";
};

[[gnu::noinline]] void take(const Reading* reading) {
  sink = reinterpret_cast<long>(reading);
}

int main() {
  constexpr int rounds = 10;
  static const Reading reading;
  for (int i = 0; i < rounds; ++i) {
    const Task task = count_to(i);
    while (!task.handle.done()) task.handle.resume();
    task.handle.destroy();

    Abstract* volatile object = new Concrete;
    delete object;

    const Reading* volatile unknown = &reading;
    take(unknown);
  }
  std::printf("%d\n", rounds);
}
