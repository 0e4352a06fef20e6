"""Installs the peers, builds the contenders, and knows the commands that start them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from report import progress

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / "bench/target"
PROGRAMS = TARGET / "c"
JDK = Path(os.environ["JAVA_HOME"])
PEERS = Path(os.environ["PEERS"])

CONDA_PACKAGES = {
    "redis72": ("redis-server", "7.2.11"),
    "redis8": ("redis-server", "8.8.0"),
    "valkey9": ("valkey-server", "9.1.0"),
}

JVM_OPTIONS = [
    "-XX:+UseSerialGC",
    "-Xms1g",
    "-Xmx1g",
    "-XX:+AlwaysPreTouch",
    "-XX:+UseTransparentHugePages",
    "-Xlog:disable",
    "--enable-native-access=ALL-UNNAMED",
    # Netty at its fastest: with Unsafe, and without its checks.
    "--sun-misc-unsafe-memory-access=allow",
    "-Dio.netty.noUnsafe=false",
    "-Dio.netty.leakDetection.level=disabled",
    "-Dio.netty.buffer.checkAccessible=false",
    "-Dio.netty.buffer.checkBounds=false",
]


def run(*command: object) -> None:
    if not shutil.which(str(command[0])):
        sys.exit(f"Install {command[0]}, then run this again.")
    if subprocess.run([*map(str, command)], cwd=ROOT, stdout=sys.stderr).returncode:
        sys.exit(f"Failed: {' '.join(map(str, command))}")


def install_debian(needs: dict[str, bool]) -> None:
    """Takes each package, and whether the machine already has what it provides."""
    missing = [package for package, present in needs.items() if not present]
    if not missing:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"Install what Debian calls {', '.join(missing)}, then run this again.")
    progress(f"installing {', '.join(missing)}")
    as_root = ["sudo"] if os.geteuid() else []
    run(*as_root, "apt-get", "update", "-qq")
    run(*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "-qq", *missing)


def programs() -> None:
    install_debian(
        {
            "build-essential": bool(shutil.which("cc") and shutil.which("make")),
            "liburing-dev": Path("/usr/include/liburing.h").exists(),
            "libuv1-dev": Path("/usr/include/uv.h").exists(),
            "maven": bool(shutil.which("mvn")),
        }
    )
    run("make", "-s", "-C", "bench/c")


def java_contenders() -> None:
    progress("building the Java contenders")
    maven = '. bin/find-jdk.sh && require_jdk 25 && exec_maven "$@"'
    run("sh", "-c", maven, "mvn", "-q", "-Pbench", "-pl", "bench", "-am", "-Dmaven.test.skip=true", "package")


def java(main_class: str, *arguments: str, options: tuple[str, ...] = ()) -> list[object]:
    class_path = f"{TARGET / 'classes'}:{(TARGET / 'classpath').read_text()}"
    return [JDK / "bin/java", *JVM_OPTIONS, *options, "-cp", class_path, f"dev.aeloop.bench.{main_class}", *arguments]


def peer(folder: str) -> list[object]:
    package, version = CONDA_PACKAGES[folder]
    program = PEERS / folder / "bin" / package
    if not program.exists():
        progress(f"installing {package} {version} into {PEERS / folder}")
        channel = ["--override-channels", "-c", "conda-forge"]
        run("micromamba", "create", "-y", "-q", "-p", PEERS / folder, *channel, f"{package}={version}")
    return [program]
