#!/usr/bin/env bash
# Runs a test program on an emulated processor with AVX-512 and VNNI, which QEMU lacks. Bochs is a
# whole PC, so the program runs under Debian's kernel. Usage: SET PROGRAM [ARGUMENT...]
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
isa=$1
program=$(realpath "$2")
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir root disc
mapfile -t libraries < <(ldd "$program" | grep -o '/[^ ]*')
cp --dereference --parents --recursive "${libraries[@]}" "$checkout"/{tests/data,demo} root
if [[ -d $checkout/../shared/models ]]; then
  cp --parents --recursive "$(realpath --no-symlinks "$checkout/../shared")/models" root
fi
cp "$program" /bin/sh /bin/sleep root
cat > root/init << END
#!/sh
TEGULA_ISA=$isa TEGULA_ONE_THREAD=1 GTEST_COLOR=no /$(basename "$program") $(printf "'%s' " "$@")
echo "exit status \$?"
/sleep 1  # For the serial port to drain.
END
chmod +x root/init
(cd root && find . | cpio --create --format=newc --quiet) > disc/initrd
cp "$checkout"/build/pc-kernel/boot/vmlinuz-* disc/kernel
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc

# Linux turns vectors off if it meets Bochs 2.7's sizes for the compact forms of XSAVE. When the
# script ends, the kernel restarts by a triple fault, which ends Bochs.
options="console=ttyS0,115200 quiet mitigations=off clearcpuid=xsaves,xsavec,pku,fsrm panic=-1 reboot=t"
echo "default kernel initrd=initrd $options" > disc/isolinux.cfg
genisoimage -quiet -o disc.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table disc
cat > bochsrc << 'END'
display_library: term
megs: 1024
cpu: model=tigerlake, ips=200000000, reset_on_triple_fault=0
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.txt
sound: driver=dummy
speaker: enabled=0
panic: action=fatal
log: bochs.txt
END
printf 'continue\nquit\n' > commands
TERM=vt100 timeout 3600 script --quiet --command 'bochs -q -f bochsrc -rc commands' screen.txt \
  < /dev/null > /dev/null || true
sed '/^exit status/q' serial.txt
grep -q '^exit status 0' serial.txt
