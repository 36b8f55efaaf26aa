# shellcheck shell=bash
# For tests of docs/matrix/boot-into. GRUB is played by the file `next`, which names the next guest.

# Runs the job on stdin at each boot, in /data, until one asks for no other. It sets $boots.
# usage: boot_until_done FIRST-GUEST [KERNEL-ARGUMENT]...
boot_until_done() {
	local name
	cat - >each-boot.sh
	echo "$1" >next
	for ((boots = 0; boots < 10; boots++)); do
		[ -e next ] || return 0
		name=$(<next)
		rm next
		GUEST_DISK=$PWD/disk guest "$name" "${@:2}" <<'JOB' || [ -e next ] || return
mkdir /boot
touch /boot/vmlinuz-{5.10,6.1,6.12}.0
cat >/usr/local/bin/grub-reboot <<'GRUB'
#!/bin/sh
echo "$1" | sed 's/.* //; s/\.0$//' >/mnt/next
GRUB
chmod +x /usr/local/bin/grub-reboot
cp /src/docs/matrix/boot-into /data
cd /data
. /mnt/each-boot.sh
JOB
	done
	false
}
