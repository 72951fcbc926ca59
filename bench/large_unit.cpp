// One unit of the large program. large_program.py makes the rest by renumbering `unit0000`.
//
// As in real C++, most of its DWARF describes the headers that every unit includes.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

struct Request {
  int id;
  long len;
};

namespace unit0000 {

struct Session {
  std::string user;
  std::vector<Request> requests;
};

class Service {
 public:
  Service() {
    routes_["length"] = [](const Session& session) { return session.requests.back().len; };
  }

  long serve(const Request& request) {
    auto& session = sessions_[request.id];
    if (!session) session = std::make_shared<Session>();
    session->requests.push_back(request);
    std::sort(session->requests.begin(), session->requests.end(),
              [](const Request& one, const Request& other) { return one.len < other.len; });

    std::ostringstream name;
    name << "user " << request.id;
    session->user = name.str();
    return routes_.at("length")(*session);
  }

 private:
  std::map<int, std::shared_ptr<Session>> sessions_;
  std::unordered_map<std::string, std::function<long(const Session&)>> routes_;
};

}  // namespace unit0000

// The peers take no C++ names.
extern "C" [[gnu::noipa]] long unit0000_handle(const Request* req) {
  return unit0000::Service().serve(*req);
}

static const Request first_request{1, 8192};
static const long first_result = unit0000_handle(&first_request);
