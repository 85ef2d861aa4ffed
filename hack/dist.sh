#!/usr/bin/env bash
# Writes a release to dist/release, from the source and the images of `make images`.
# Usage: dist.sh VERSION 'HIVE_VERSION...' 'OS/ARCH...'
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

version=$1 hive_versions=$2 platforms=$3
helm=$(hack/install.sh envtest)/bin/helm
syft=$(hack/install.sh syft)/bin/syft
export SYFT_CHECK_FOR_APP_UPDATE=false

# A release that failed half way must not pass for one.
work=$(mktemp -d dist/.release.XXXXXX)
trap 'rm -rf "$work"' EXIT
out=$work/release
mkdir "$out"

# sbom SOURCE NAME VERSION FILE_STEM
sbom() { "$syft" scan "$1" --quiet --source-name "$2" --source-version "$3" --output "spdx-json=$out/$4.spdx.json"; }

add_binary() {
  local stem=hms-operator_${version}_${1/\//_}
  echo "Building $stem"
  install -D -m 644 -t "$work/$stem" LICENSE README.md
  GOOS=${1%/*} GOARCH=${1#*/} make --silent build VERSION="$version" BINARY="$work/$stem/hms-operator"
  sbom "file:$work/$stem/hms-operator" hms-operator "$version" "$stem"
  tar --create --gzip --file "$out/$stem.tar.gz" --directory "$work/$stem" --mtime @0 --owner 0 --group 0 --numeric-owner --mode a+rX,go-w \
    LICENSE README.md hms-operator kubectl-hms
}

# add_image TARBALL NAME TAG
add_image() {
  echo "Listing the packages of $2:$3"
  cp "dist/images/$1" "$out/image_$2_$3.tar"
  sbom "docker-archive:dist/images/$1" "$2" "$3" "image_$2_$3"
}

# First, since Helm refuses a version that is not semantic.
"$helm" package charts/hms-operator --version "$version" --app-version "$version" --destination "$out" >/dev/null
hack/manifest.sh "$out/hms-operator-$version.tgz" >"$out/install.yaml"
cp config/argocd/argocd-cm.yaml "$out"

for platform in $platforms; do add_binary "$platform"; done
add_image hms-operator.tar hms-operator "$version"
for hive in $hive_versions; do add_image "hms-metastore-$hive.tar" hms-metastore "$hive"; done

(cd "$out" && sha256sum -- * >../SHA256SUMS && mv ../SHA256SUMS .)
rm -rf dist/release
mv "$out" dist/release
echo "The release is in dist/release. Next: make push REGISTRY=HOST/PATH"
