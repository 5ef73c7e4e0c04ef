"""Asks pip whether the studio installs on other platforms from wheels alone."""

import argparse
import json
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PYTHON = (ROOT / ".python-version").read_text().strip()


def glibc(minor, machine):
    older = [f"manylinux_2_{n}_{machine}" for n in range(minor, 16, -1)]
    return [*older, f"manylinux2014_{machine}"]


# Each one's wheel tags, system and machine.
PLATFORMS = {
    "windows": (["win_amd64"], "Windows", "AMD64"),
    "windows-arm": (["win_arm64"], "Windows", "ARM64"),
    "apple-silicon": (["macosx_14_0_arm64"], "Darwin", "arm64"),
    "intel-mac": (["macosx_14_0_x86_64"], "Darwin", "x86_64"),
    "linux": (glibc(34, "x86_64"), "Linux", "x86_64"),
    "linux-arm": (glibc(39, "aarch64"), "Linux", "aarch64"),
    "linux-arm-debian-12": (glibc(36, "aarch64"), "Linux", "aarch64"),
}
PROMISED = ["windows", "windows-arm", "apple-silicon", "linux-arm"]


def pip(command, platform, *arguments):
    options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--python-version", PYTHON]
    options += [f"--platform={tag}" for tag in PLATFORMS[platform][0]]
    options += ["--constraint", ROOT / "constraints.txt"]
    line = [sys.executable, "-m", "pip", command, *options, *arguments]
    return subprocess.run(line, capture_output=True, text=True)


def applies(requirement, platform, extras=()):
    _, system, machine = PLATFORMS[platform]
    markers = {
        "platform_system": system,
        "platform_machine": machine,
        "sys_platform": "win32" if system == "Windows" else system.lower(),
        "os_name": "nt" if system == "Windows" else "posix",
    }
    marker = requirement.marker
    return not marker or any(marker.evaluate(markers | {"extra": x}) for x in ("", *extras))


def find(platform, requirements):
    """The metadata of each one's wheel, or None where there is no wheel."""
    dry = "--dry-run", "--ignore-installed", "--report", "-"
    done = pip("install", platform, *dry, *map(str, requirements.values()))
    if not done.returncode:
        wheels = (wheel["metadata"] for wheel in json.loads(done.stdout)["install"])
        return {canonicalize_name(wheel["name"]): wheel for wheel in wheels}
    if len(requirements) == 1:
        return dict.fromkeys(requirements)
    return {n: find(platform, {n: each})[n] for n, each in requirements.items()}


def resolve(platform, wanted):
    """pip reads markers for the machine that it runs on, so dependencies are followed here."""
    found, asked = {}, {}
    level = [r for r in map(Requirement, wanted) if applies(r, platform)]
    while level:
        new = {}
        for each in level:
            name = canonicalize_name(each.name)
            requirement = asked.setdefault(name, Requirement(name))
            requirement.specifier &= each.specifier
            requirement.extras |= each.extras
            wheel = found.get(name)
            if name not in found or (wheel and wheel["version"] not in requirement.specifier):
                new[name] = requirement
        found |= find(platform, new) if new else {}
        level = [
            needed
            for name, requirement in new.items()
            for needed in map(Requirement, (found[name] or {}).get("requires_dist", ()))
            if applies(needed, platform, requirement.extras)
        ]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", help="a folder for the wheels, and those that build and test")
    parser.add_argument("platforms", nargs="*", choices=PLATFORMS)
    options, failed = parser.parse_args(), False
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    extras = settings["project"]["optional-dependencies"]
    wanted = settings["project"]["dependencies"] + extras["video"]
    if options.save:
        wanted += extras["dev"] + extras["cluster"] + settings["build-system"]["requires"]
    for platform in options.platforms or PROMISED:
        found = resolve(platform, wanted)
        missing = [name for name, wheel in found.items() if not wheel]
        verdict = f"no wheel for {', '.join(missing)}" if missing else f"all {len(found)} resolve"
        print(f"{platform}: {verdict}", flush=True)
        if options.save:
            pins = [f"{name}=={wheel['version']}" for name, wheel in found.items() if wheel]
            pip("download", platform, "--dest", options.save, *pins).check_returncode()
        failed |= bool(missing)
    return failed


if __name__ == "__main__":
    sys.exit(main())
