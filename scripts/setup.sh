# shellcheck shell=bash
# Installs what is missing, for the scripts that source it from the repository's top. System packages come from apt;
# Rust and Node.js, if absent or too old, go into .tools/ and leave the user's own set-up alone.

readonly RUST_VERSION=1.95
readonly NODE_LINE=22
readonly TOOLS="$PWD/.tools"

readonly BUILD_PACKAGES=(build-essential pkg-config curl ca-certificates libwebkit2gtk-4.1-dev libayatana-appindicator3-1)
# shellcheck disable=SC2034 # for the scripts that drive the window
readonly TEST_PACKAGES=(webkit2gtk-driver xvfb xdotool dbus dbus-x11 openbox git bsdutils tzdata
  python3-dbus python3-gi gir1.2-gtk-3.0 xclip procps sqlite3 strace time faketime)

say() { printf '\033[1m%s\033[0m\n' "$*" >&2; }

is_at_least() { [ -n "$1" ] && [ "$(printf '%s\n' "$2" "$1" | sort -V | head -n 1)" = "$2" ]; }

need_packages() {
  if ! command -v apt-get >/dev/null; then
    if [ "$(uname)" != Linux ] || pkg-config --exists webkit2gtk-4.1; then return; fi
    say "WebKitGTK 4.1 is missing. README.md lists what to install on systems other than Debian and Ubuntu."
    exit 1
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "Installing ${missing[*]}"
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || { say "As root, run: apt-get install ${missing[*]}"; exit 1; }
    as_root=(sudo)
  fi
  # One broken repository of the user's should not stop an install that the others can serve.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

need_rust() {
  has_rust() { is_at_least "$(rustc --version 2>/dev/null | cut -d ' ' -f 2)" "$RUST_VERSION"; }
  has_rust && return
  PATH="$HOME/.cargo/bin:$PATH"
  has_rust && return
  export RUSTUP_HOME="$TOOLS/rustup" CARGO_HOME="$TOOLS/cargo" PATH="$TOOLS/cargo/bin:$PATH"
  unset RUSTUP_TOOLCHAIN
  has_rust && return
  say "Installing Rust $RUST_VERSION into .tools/"
  curl --proto '=https' -fsSL https://sh.rustup.rs | RUSTUP_INIT_SKIP_PATH_CHECK=yes sh -s -- \
    -y --no-modify-path --profile minimal --component clippy,rustfmt --default-toolchain "$RUST_VERSION"
}

need_node() {
  # What Vite runs on.
  has_node() {
    local version
    version=$(command -v npm >/dev/null && node --version 2>/dev/null) || return 1
    is_at_least "${version#v}" 22.12 || { [[ $version == v20.* ]] && is_at_least "${version#v}" 20.19; }
  }
  has_node && return
  export PATH="$TOOLS/node/bin:$PATH"
  has_node && return
  say "Installing Node.js $NODE_LINE into .tools/"
  local site="https://nodejs.org/dist/latest-v$NODE_LINE.x" system listed
  system="$(uname | tr '[:upper:]' '[:lower:]')-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')"
  listed=$(curl -fsSL "$site/SHASUMS256.txt" | grep -e "-$system\.tar\.gz$")
  mkdir -p "$TOOLS/node"
  curl -fsSL "$site/${listed##* }" -o "$TOOLS/node.tar.gz"
  echo "${listed%% *}  $TOOLS/node.tar.gz" | if command -v sha256sum >/dev/null; then sha256sum -c; else shasum -a 256 -c; fi
  tar -xzf "$TOOLS/node.tar.gz" -C "$TOOLS/node" --strip-components 1
  rm "$TOOLS/node.tar.gz"
  hash -r
}

# Takes any packages that are needed beyond those for building.
set_up() {
  need_packages "${BUILD_PACKAGES[@]}" "$@"
  need_rust
  need_node
  [ ui/node_modules/.package-lock.json -nt ui/package-lock.json ] || (cd ui && npm ci --no-audit --no-fund --loglevel=error)
  export BACKTRAIL_PROGRAMS="${CARGO_TARGET_DIR:-$PWD/target}/debug"
}

# Makes $scratch, which is removed when the script ends.
make_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}
