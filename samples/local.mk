# Small complete programs. Empty link flags make them use the shared library, as users' do.

check_PROGRAMS += samples/blur_file
samples_blur_file_LDFLAGS =
