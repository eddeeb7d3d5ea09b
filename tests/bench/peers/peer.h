// What the peers' programs share. Each runs cases of `voxspan bench` on the same inputs:
//
//     PEER grid=FILE [KEY=VALUE...] CASE...
//
// For each case it prints two lines of JSON: a summary of a first result, which compare.py holds
// against Voxspan's, and then the time.
#ifndef TESTS_BENCH_PEER_H
#define TESTS_BENCH_PEER_H

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

using Summary = std::map<std::string, double>;

class Request
{
  public:
    Request(int argc, char **argv)
    {
        for (const std::string &word : std::vector<std::string>(argv + 1, argv + argc)) {
            size_t equals = word.find('=');
            if (equals == std::string::npos) {
                cases.insert(word);
            } else {
                keys[word.substr(0, equals)] = word.substr(equals + 1);
            }
        }
    }

    bool wants(const std::string &name) const
    {
        return cases.count(name) != 0;
    }

    const std::string &text(const std::string &key) const
    {
        return keys.at(key);
    }

    double number(const std::string &key) const
    {
        return std::stod(text(key));
    }

  private:
    std::set<std::string> cases;
    std::map<std::string, std::string> keys;
};

inline double milliseconds_of(const std::function<void()> &work)
{
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
}

inline void print_record(const std::string &name, const Summary &numbers)
{
    std::printf("{\"name\": \"%s\"", name.c_str());
    for (const auto &[key, number] : numbers) {
        std::printf(", \"%s\": %.12g", key.c_str(), number);
    }
    std::printf("}\n");
    std::fflush(stdout);
}

// timed_run gives one run's milliseconds. The median is of as many more as fit in a second, and a
// run that takes several seconds is long enough to need no warming.
inline void report(const std::string &name, const std::function<double()> &timed_run,
                   const std::function<Summary()> &summarize)
{
    double first_ms = timed_run();
    print_record(name, summarize());
    std::vector<double> times(std::clamp(static_cast<int>(1000 / first_ms), 1, 15) | 1, first_ms);
    if (first_ms < 2000) {
        std::generate(times.begin(), times.end(), timed_run);
    }
    std::sort(times.begin(), times.end());
    print_record(name, {{"ms", times[times.size() / 2]}});
}

constexpr unsigned probe_count = 1024;

// The root mean square of a result at the voxels that tools/bench/probes.c picks. square_at takes
// the number of a leaf of the input and a turn, which picks among that leaf's active voxels.
inline double rms_at_probes(size_t leaf_count,
                            const std::function<double(size_t, unsigned)> &square_at)
{
    double sum = 0;
    for (unsigned probe = 0; probe < probe_count; probe++) {
        sum += square_at(probe * leaf_count / probe_count, probe);
    }
    return std::sqrt(sum / probe_count);
}

// The offset in a leaf of the active voxel that a turn picks; 0 if there is none.
template <typename Mask> unsigned probed_offset(const Mask &mask, unsigned turn)
{
    unsigned left = mask.countOn() ? turn % mask.countOn() : 0;
    for (unsigned offset = 0; offset < 512; offset++) {
        if (mask.isOn(offset) && left-- == 0) {
            return offset;
        }
    }
    return 0;
}

#endif
