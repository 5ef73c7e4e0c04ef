#!/usr/bin/env bash
# Runs Python for 64-bit ARM Linux under QEMU, as in `arm.sh -m pytest tests/kernels`.
# That checks results, not speed. It needs micromamba, and Debian's qemu-user and libc6-arm64-cross.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
home=$root/build/arm
python=$home/python

if [ ! -x "$python/bin/emulated" ]; then
  version=$(cat "$root/.python-version")
  site=lib/python$version/site-packages
  CONDA_OVERRIDE_GLIBC=2.36 micromamba create --yes --quiet --prefix "$python" \
    --platform linux-aarch64 --channel conda-forge "python=$version" libstdcxx
  "$root/.venv/bin/python" "$root/tests/platforms/wheels.py" --save "$home/wheels" linux-arm
  for wheel in "$home"/wheels/*.whl; do
    "$root/.venv/bin/python" -m zipfile --extract "$wheel" "$python/$site"
  done
  cp "$root/.venv/$site"/__editable__*lander* "$python/$site"
  # As sys.executable, this puts the workers under QEMU too.
  cat > "$python/bin/emulated" <<EOF
#!/bin/sh
exec qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu -0 "\$0" "$python/bin/python" "\$@"
EOF
  chmod +x "$python/bin/emulated"
fi
exec "$python/bin/emulated" "$@"
