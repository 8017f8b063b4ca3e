#!/bin/sh
# Writes the .deb of a release's tarball beside it. The same tarball and dpkg give the same bytes.
set -eu
umask 022
export LC_ALL=C TZ=UTC SOURCE_DATE_EPOCH=946684800

tarball=$1
debian=$(dirname "$0")/debian
name=$(basename "$tarball" .tar.gz)
architecture=${name##*-}
version=${name#aromba-}
version=${version%%-*}
deb=$(dirname "$tarball")/aromba_${version}_$architecture.deb

root=$(mktemp -d)
trap 'rm -rf "$root" "$deb.part"' EXIT
mkdir -p "$root/DEBIAN" "$root/usr/lib/aromba"
tar --extract --gzip --no-same-owner --strip-components=1 --file "$tarball" --directory "$root/usr/lib/aromba"
sed "s/@VERSION@/$version/g" "$debian/set-up" | install -m 755 /dev/stdin "$root/usr/lib/aromba/set-up"
install -D -m 644 -t "$root/lib/systemd/system" "$debian/aromba-set-up.service"
install -D -m 644 -t "$root/usr/share/doc/aromba" "$debian/copyright"
install -D -m 644 "$debian/lintian-overrides" "$root/usr/share/lintian/overrides/aromba"
gzip -9n <"$debian/../../../CHANGELOG.md" >"$root/usr/share/doc/aromba/changelog.gz"

# du would count blocks, which differ between filesystems.
size=$(find "$root" -type f -printf '%s\n' | awk '{ sum += int(($1 + 1023) / 1024) } END { print sum }')
sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@SIZE@/$size/" "$debian/control" >"$root/DEBIAN/control"
install -m 755 -t "$root/DEBIAN" "$debian/postinst" "$debian/prerm" "$debian/postrm"
(cd "$root" && find lib usr -type f | sort | xargs md5sum >DEBIAN/md5sums)

chmod -R u=rwX,go=rX,a-s "$root"
find "$root" -exec touch --date="@$SOURCE_DATE_EPOCH" {} +
dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$deb.part" >/dev/null
mv "$deb.part" "$deb"
echo "$deb"
