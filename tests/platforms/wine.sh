#!/usr/bin/env bash
# Runs a Windows program under Wine, with a real Windows Python at hand.
#
#   wine.sh --set-up     builds that Python, and a Windows checkout of this tree, in build/windows
#   wine.sh --stop       ends Wine's desktop, which keeps the display that it started with
#   wine.sh COMMAND...   runs a command there, with that checkout's .venv on the PATH
#
# It needs micromamba, and Debian's wine, wine64 and gcc-mingw-w64-x86-64.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
home=$root/build/windows
python=$home/python
checkout="$home/Zoë's clone"  # as awkward as users' folders are

export WINEPREFIX=$home/prefix WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEDLLOVERRIDES="ucrtbase,mscms=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
export WINEPATH="Z:$checkout/.venv/Scripts;Z:$python;Z:$python/Library/bin"
export PIP_CONFIG_FILE=nul PIP_NO_INDEX=1 PIP_FIND_LINKS="Z:$home/wheels"

# library NAME [C SOURCE], with its exports on stdin
library() {
  { echo EXPORTS; cat; } > "$home/$1.def"
  x86_64-w64-mingw32-gcc -shared -nostdlib -Wl,-e,0 -o "$python/$1.dll" "$home/$1.def" -xc - <<< "${2-}"
}

# Wine 8 lacks three libraries that Windows has, CopyFile2, and the WMI that Python asks for.
fill_gaps() {
  sed -i 's/hasattr(_winapi, .CopyFile2.)/False/' "$python"/Lib/{shutil,pathlib/_os}.py
  rm -f "$python/DLLs/_wmi.pyd" "$python/Library/bin/icuuc.dll"
  library bcryptprimitives <<< "ProcessPrng=advapi32.SystemFunction036"
  printf '%s=nothing\n' OpenColorProfileW CloseColorProfile GetColorProfileFromHandle \
    WcsCreateIccProfile | library mscms "long long nothing(void) { return 0; }"
  local icu=$(basename "$python"/Library/bin/icuuc[0-9]*.dll .dll)
  cp "$python"/Library/bin/icu{uc,dt}[0-9]*.dll "$python"
  x86_64-w64-mingw32-objdump -p "$python/$icu.dll" | grep -oiP '\bucnv_\w+(?=_\d+$)' | sort -u |
    sed "s/.*/&=$icu.&_${icu#icuuc}/" | library icuuc
}

set_up() {
  if [ ! -f "$python/icuuc.dll" ]; then
    micromamba create --yes --quiet --prefix "$python" --platform win-64 --channel conda-forge \
      "python=$(cat "$root/.python-version")" icu
    fill_gaps
  fi
  [ -d "$WINEPREFIX" ] || DISPLAY= wine winecfg -v win10
  env -u PIP_CONFIG_FILE -u PIP_NO_INDEX -u PIP_FIND_LINKS \
    "$root/.venv/bin/python" "$root/tests/platforms/wheels.py" --save "$home/wheels" windows
  mkdir -p "$checkout"
  find "$checkout" -mindepth 1 -maxdepth 1 ! -name .venv -exec rm -r {} +
  # The files as they are now, with the line endings that Git for Windows gives.
  GIT_INDEX_FILE=$home/index git -C "$root" add --all
  GIT_INDEX_FILE=$home/index git -C "$root" -c core.autocrlf=true checkout-index -a --prefix "$checkout/"
  touch -r "$root/pyproject.toml" "$checkout/pyproject.toml"
  touch -r "$root/constraints.txt" "$checkout/constraints.txt"
}

if [ "$1" = --set-up ]; then
  set_up
elif [ "$1" = --stop ]; then
  wineserver --kill || true  # It fails if none runs.
else
  # Python needs pipes for its streams, and exec keeps Wine the process that a caller signals.
  exec wine "$@" </dev/null > >(cat) 2> >(cat >&2)
fi
