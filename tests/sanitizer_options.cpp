// The tests give the program no environment, and do not read every process's output. So its reports go to files.

// NOLINTBEGIN(*-reserved-identifier,*-naming): the sanitizers look for these names.
extern "C" const char* __asan_default_options() { return "log_path=" OWNERGUARD_REPORTS "/asan"; }
extern "C" const char* __ubsan_default_options() { return "log_path=" OWNERGUARD_REPORTS "/ubsan"; }
// NOLINTEND(*-reserved-identifier,*-naming)
