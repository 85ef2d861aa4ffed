#!/usr/bin/env bash
# Assembles the trees that images are made of: FOLDER/{certificates,glibc,shell,java,seaweedfs}.
# Usage: install.sh FOLDER SUMS
set -euo pipefail

folder=$1 sums=$2
packages=$folder/packages
./conda.sh "$packages" --no-deps --relocate-prefix /usr \
  ca-certificates=2026.7.22=hbd8a1cb_0 sysroot_linux-64=2.34=h087de78_3 \
  libgcc=16.2.0=ha9f2e26_7 libstdcxx=16.2.0=h934c35e_7 libzlib=1.3.2=h25fd6f3_3 \
  bash=5.2.37=h4be8908_0 readline=8.3=hd6e31c0_1 ncurses=6.6=hdb14827_1 coreutils=9.11=h280c20c_0
jdk=$(../install.sh java-17)
seaweedfs=$(../install.sh seaweedfs)

for record in "$packages"/conda-meta/*.json "$jdk"/conda-meta/openjdk-*.json "$seaweedfs"/conda-meta/seaweedfs-*.json; do
  package=$(basename "$record" .json)
  ./verify.sh "$sums" "$(find "$HMS_OPERATOR_CACHE/.conda/pkgs" -name "$package.conda" -print -quit)"
done

cd "$folder"
mkdir -p certificates/etc/ssl/certs glibc/usr/lib/locale {glibc,shell}/usr/lib64 {shell,seaweedfs}/usr/bin java/opt

cp "$packages/ssl/cacert.pem" certificates/etc/ssl/certs/ca-certificates.crt

ln -s usr/lib64 glibc/lib64
sysroot=$packages/x86_64-conda-linux-gnu/sysroot
cp -RL "$sysroot/usr/lib/locale/C.utf8" glibc/usr/lib/locale
cp -L "$sysroot"/lib64/{ld-linux-x86-64,lib{c,dl,m,pthread,resolv,rt}}.so.? \
  "$packages"/lib/{libgcc_s.so.1,libstdc++.so.6,libz.so.1} glibc/usr/lib64

# Hadoop runs these in place of its native library; cat, mkdir, rm and sleep are for people.
ln -s usr/bin shell/bin
ln -s bash shell/usr/bin/sh
cp -L "$packages"/bin/{bash,cat,chgrp,chmod,chown,df,du,env,id,ln,ls,mkdir,readlink,rm,sleep,stat} shell/usr/bin
cp -L "$packages"/lib/{libreadline.so.8,libtinfo*.so.6} shell/usr/lib64

modules=java.se,jdk.charsets,jdk.crypto.ec,jdk.httpserver,jdk.jcmd,jdk.management,jdk.management.agent
modules+=,jdk.naming.dns,jdk.net,jdk.security.auth,jdk.security.jgss,jdk.unsupported,jdk.zipfs
"$jdk/lib/jvm/bin/jlink" --add-modules "$modules" --no-header-files --no-man-pages --output java/opt/java

ln "$seaweedfs/bin/weed" seaweedfs/usr/bin
rm -r "$packages"
