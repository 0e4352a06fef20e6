# shellcheck shell=sh
# Sourced by the other scripts: finds a JDK without starting a JVM.

# Where .ci/run installs what the machine lacks.
aeloop_cache=${XDG_CACHE_HOME:-${HOME:-}/.cache}/aeloop

# Sets $jdk to the folder $1 and $jdk_version to its version, if that is from $oldest to $newest.
try_jdk() {
    [ -x "$1/bin/javac" ] && [ -r "$1/release" ] || return 1
    while IFS='="' read -r key _ version || [ -n "$key" ]; do
        if [ "$key" = JAVA_VERSION ]; then
            major=${version%%[!0-9]*}
            [ "${major:-0}" -ge "$oldest" ] && [ "$major" -le "$newest" ] || return 1
            jdk=$1
            jdk_version=$major
            return 0
        fi
    done <"$1/release"
    return 1
}

try_jdks_on_path() {
    rest=${PATH:-}:
    while [ -n "$rest" ]; do
        javac=${rest%%:*}/javac
        rest=${rest#*:}
        [ -x "$javac" ] || continue
        javac=$(readlink -f "$javac") || continue
        try_jdk "${javac%/bin/javac}" && return 0
    done
    return 1
}

# Finds a JDK of version $1 or later, and at most $2 if that is given. Fails in silence.
find_jdk() {
    oldest=$1
    newest=${2:-999}
    [ -n "${JAVA_HOME:-}" ] && try_jdk "$JAVA_HOME" && return 0
    try_jdks_on_path && return 0
    home=${HOME:-}
    for folder in \
        /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* /usr/local/*jdk* \
        /Library/Java/JavaVirtualMachines/* "$home"/Library/Java/JavaVirtualMachines/* \
        /opt/homebrew/opt/openjdk*/libexec/openjdk.jdk \
        /usr/local/opt/openjdk*/libexec/openjdk.jdk \
        /home/linuxbrew/.linuxbrew/opt/openjdk*/libexec \
        "${SDKMAN_DIR:-$home/.sdkman}"/candidates/java/* \
        "$home"/.jdks/* "$home"/.gradle/jdks/* "$home"/.asdf/installs/java/* \
        "$home"/.local/share/mise/installs/java/* \
        "$aeloop_cache"/jdk*/lib/jvm; do
        try_jdk "$folder" || try_jdk "$folder/Contents/Home" && return 0
    done
    return 1
}

# Finds a JDK of version $1 or later, or says how to get one and exits. AELOOP_JDK names it. Else
# it is a 25 or later, which is fastest; or a 22, which has the native parts; or whatever will do.
require_jdk() {
    if [ -n "${AELOOP_JDK:-}" ]; then
        oldest=$1
        newest=999
        try_jdk "$AELOOP_JDK" && return 0
        echo "AELOOP_JDK is $AELOOP_JDK, which holds no JDK $1 or newer." >&2
        exit 1
    fi
    for wanted in 25 22 17; do
        [ "$wanted" -ge "$1" ] && find_jdk "$wanted" && return 0
    done
    cat >&2 <<END
aeloop needs JDK $1 or newer, and found none in JAVA_HOME, on PATH or in the usual folders.
Set JAVA_HOME to one, or install one:
  Debian, Ubuntu   sudo apt install openjdk-25-jdk-headless
  Fedora           sudo dnf install java-25-openjdk-devel
  macOS            brew install openjdk@25
  any system       download it from https://adoptium.net
END
    exit 1
}

# Succeeds if the jar $1 has the native parts, or $jdk could neither build nor use them.
has_native_parts_if_usable() {
    [ "$jdk_version" -lt 22 ] || grep -q META-INF/versions/22/dev "$1"
}

# Replaces this shell with Maven running on $jdk.
exec_maven() {
    if ! command -v mvn >/dev/null; then
        echo "aeloop needs Maven (mvn) on PATH: sudo apt install maven, or brew install maven" >&2
        exit 1
    fi
    # Without these, JDK 25 warns about Maven's own libraries.
    quiet=--enable-native-access=ALL-UNNAMED
    [ "$jdk_version" -lt 23 ] || quiet="$quiet --sun-misc-unsafe-memory-access=allow"
    export JAVA_HOME="$jdk" MAVEN_OPTS="$quiet ${MAVEN_OPTS:-}"
    exec mvn -B --no-transfer-progress "$@"
}
