# The packages that `run` and CI need, by their Debian names, and how to get them.
# shellcheck shell=bash disable=SC2034

build_packages=(gcc g++ libc6-dev meson ninja-build pkg-config)
test_packages=("${build_packages[@]}" clang cmake git make xz-utils libcriterion-dev libomp-dev ldc
    gdb valgrind spin)
client_packages=(crystal ecl guile-3.0 neko nix-bin w3m)
client_check_packages=(asymptote g++ guile-3.0-dev libgc-dev poke)
malloc_packages=(g++ git jq lua5.4 perl python3 sqlite3)
lint_packages=(g++ clang-format clang-tidy shellcheck mypy libcriterion-dev libomp-dev libgc-dev
    guile-3.0-dev ecl libc6-dev-arm64-cross musl-tools g++-mingw-w64-x86-64-posix)
aarch64_packages=("${build_packages[@]}" clang ldc spin cpio gcc-aarch64-linux-gnu
    g++-aarch64-linux-gnu qemu-user qemu-system-arm
    {pkgconf,libcriterion-dev,libomp-dev,libclang-rt-dev}:arm64)
windows_packages=("${build_packages[@]}" {gcc,g++}-mingw-w64-x86-64-posix wine wine64)
debian_packages=("${build_packages[@]}" build-essential debhelper lowdown)
conda_boehm=bdw-gc=8.2.12
conda_oldest_glibc="sysroot_linux-64=2.28 gxx_impl_linux-64=10"

has_header() {
    echo "#include <$1>" | "${2:-gcc}" -E - >/dev/null
}

# Asks the tools and not dpkg, so that it works on any system. Most packages are named after their
# command.
is_installed() {
    case $1 in
    abigail-tools) command -v abidiff ;;
    asymptote) command -v asy ;;
    *:arm64 | build-essential | debhelper | debian-archive-keyring) dpkg -s "$1" | grep "ok installed" ;;
    guile-3.0) command -v guile ;;
    guile-3.0-dev) pkg-config --exists guile-3.0 ;;
    ldc) command -v ldc2 ;;
    libc6-dev) has_header stdio.h ;;
    libc6-dev-arm64-cross) [ -f /usr/aarch64-linux-gnu/include/stdio.h ] ;;
    libclang-rt-dev) [ -f "$(clang --rtlib=compiler-rt -print-libgcc-file-name)" ] ;;
    libcriterion-dev) pkg-config --exists criterion ;;
    libgc-dev) pkg-config --exists bdw-gc ;;
    libgc1) [ -f "$(gcc -print-file-name=libgc.so.1)" ] ;;
    libmimalloc2.0) [ -f "$(gcc -print-file-name=libmimalloc.so.2)" ] ;;
    libomp-dev) has_header omp.h clang ;;
    gcc-aarch64-linux-gnu) command -v aarch64-linux-gnu-gcc ;;
    g++-aarch64-linux-gnu) command -v aarch64-linux-gnu-g++ ;;
    gcc-mingw-w64-x86-64-posix) command -v x86_64-w64-mingw32-gcc-posix ;;
    g++-mingw-w64-x86-64-posix) command -v x86_64-w64-mingw32-g++-posix ;;
    musl-tools) command -v musl-gcc ;;
    ninja-build) command -v ninja ;;
    nix-bin) command -v nix-instantiate ;;
    python3) [ -x /usr/bin/python3 ] ;;
    qemu-system-arm) command -v qemu-system-aarch64 ;;
    qemu-user) command -v qemu-aarch64 ;;
    time) type -P time ;;
    wine64) wine --version ;;
    xz-utils) command -v xz ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need PACKAGE...
need() {
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0
    if ! command -v apt-get >/dev/null; then
        echo "Install these packages (by their Debian names) and try again: ${missing[*]}" >&2
        exit 1
    fi
    echo "Installing ${missing[*]}"
    # One broken source in the machine's list need not stop the installation.
    as_root apt-get update -qq || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_package PACKAGES DIR: installs from conda-forge into DIR. Fails if there is no micromamba.
conda_package() {
    [ ! -f "$2/installed" ] || return 0
    command -v micromamba >/dev/null || return 1
    echo "Installing $1 from conda-forge"
    local packages
    read -ra packages <<<"$1"
    micromamba create -q -y -p "$PWD/$2" -c conda-forge "${packages[@]}" >/dev/null && touch "$2/installed"
}
