// The routines of a LAPACK with 32-bit integers, by name.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "task.hpp"

/// `name` has a ? for the letter of the task's type.
template <class Function>
Function* routine(const Task& task, std::string name) {
  if (const auto letter = name.find('?'); letter != std::string::npos) {
    name[letter] = task.is_double != 0 ? 'd' : 's';
  }
  void* library = dlopen(task.choice, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  void* found = dlsym(library, name.c_str());
  if (found == nullptr) found = dlsym(library, ("scipy_" + name).c_str());
  if (found == nullptr) throw std::runtime_error(name + " is not in " + task.choice);
  return reinterpret_cast<Function*>(found);
}

/// Calls `run(T{})` with the task's type, and returns what run_task does.
template <class Run>
const char* repeat(const Task& task, std::int64_t repeats, Run run) {
  static std::string message;
  try {
    while (repeats-- > 0) task.is_double != 0 ? run(double{}) : run(float{});
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}
