# shellcheck shell=bash
# Set-up and building, for the scripts beside this file. All that it prints goes to stderr.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")

say() { echo "yoke: $*" >&2; }

die() {
  say "$@"
  exit 1
}

# need [COMMAND:]PACKAGE...
# Installs the packages that are missing. One with a COMMAND is not missing if that is on PATH.
need() {
  local entry missing=()
  for entry; do
    if [[ $entry == *:* ]]; then
      command -v "${entry%%:*}" >/dev/null || missing+=("${entry#*:}")
    elif [[ $(dpkg-query -W -f '${Status}' "$entry" 2>/dev/null) != *'ok installed'* ]]; then
      missing+=("$entry")
    fi
  done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

apt_install() {
  command -v apt-get >/dev/null || return 0 # On other systems, CMake names what is missing.
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "packages are missing. As root, run: apt-get install $*"
    apt=(sudo "${apt[@]}")
  fi
  say "installing $*"
  # One broken source fails the update, though the others may have all that is needed.
  "${apt[@]}" update >&2 </dev/null || true
  "${apt[@]}" install --no-install-recommends "$@" >&2 </dev/null || die "could not install $*"
}

# Python packages go into .venv, since distributions have old versions of them or none.
PATH=$root/.venv/bin:$PATH

pip_install() {
  say "installing $* into .venv"
  if [[ ! -x $root/.venv/bin/pip ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || need python3-venv
    python3 -m venv "$root/.venv" >&2
    hash -r
  fi
  "$root/.venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

set_up_build() {
  need c++:g++ addr2line:binutils cmake:cmake ninja:ninja-build python3:python3 \
    libtbb-dev libspdlog-dev libfmt-dev libcli11-dev nlohmann-json3-dev libpng-dev libtiff-dev \
    libpugixml-dev libimath-dev libhwy-dev libutf8proc-dev libopenblas-dev libgtest-dev libgmock-dev
}

set_up_tests() {
  set_up_build
  need spin:spin strace:strace mpirun:openmpi-bin libopenmpi-dev libopenblas0-serial
  # numpy is the tests' oracle, and its histogram's edges changed in version 2.
  python3 -c 'import numpy; assert int(numpy.__version__.split(".")[0]) >= 2' 2>/dev/null ||
    pip_install 'numpy>=2'
}

set_up_wheel() {
  set_up_tests
  [[ -e $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] ||
    need python3-dev
  "$root/.venv/bin/python3" -c 'import auditwheel, nanobind, scikit_build_core, wheel
import dask, distributed, h5py, hypothesis, numba, pandas, xarray, zarr' 2>/dev/null ||
    pip_install 'auditwheel>=6.5' 'nanobind>=3.1,<4' patchelf 'scikit-build-core>=1.2' wheel \
      dask distributed h5py hypothesis 'numba>=0.68,<0.69' 'numpy>=2' pandas xarray zarr
}

# Findings differ from version to version, so the versions are fixed.
llvm=22
python_linters=(ruff==0.17.8 mypy==2.5.0)

set_up_lint() {
  set_up_wheel
  need git:git shellcheck:shellcheck \
    "clang-format-$llvm:clang-format-$llvm" "clang-tidy-$llvm:clang-tidy-$llvm"
  local linter
  for linter in "${python_linters[@]}"; do
    [[ $(python3 -m "${linter%==*}" --version 2>/dev/null) == "${linter/==/ }"* ]] ||
      pip_install "$linter"
  done
}

# folder_of PRESET
folder_of() {
  if [[ $1 == default ]]; then echo "$root/build"; else echo "$root/build-$1"; fi
}

# configure PRESET [CMAKE OPTION...]
# A folder that is already configured keeps its settings.
configure() {
  local folder
  folder=$(folder_of "$1")
  if [[ -e $folder/build.ninja || -e $folder/Makefile ]]; then
    cmake -S "$root" -B "$folder" "${@:2}" >&2
  else
    cmake -S "$root" --preset "$@" >&2
  fi
}

# build PRESET [TARGET]
build() {
  local folder
  folder=$(folder_of "$1")
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    --target "${2:-all}" >&2 </dev/null
  if [[ $1 == default ]] &&
    grep -q 'built_with_cuda = false' "$folder/runtime/include/yoke/config.hpp"; then
    say "built for the CPU only. For the GPU path, install CUDA Toolkit 12.8 or later," \
      "put its nvcc on PATH, delete $folder and run this again."
  fi
}
