package repair

import (
	"context"
	"strings"

	"hms-operator.io/hms-operator/internal/iceberg"
)

// A folder can hold hundreds of thousands of files, so it is only ever listed by the leading digits
// of a version: in blocks whose size is a power of ten.
const (
	nearBlock   = 100
	searchBlock = 1000
	// lookAhead versions past the pointer are always listed.
	lookAhead = 30
	// blockLimit leaves room for the manifests and the versions of other lengths that share a prefix.
	blockLimit = 50_000
	probeLimit = 1000
)

func (h *history) blockPrefix(first, size int64) string {
	if first == 0 && h.pointer.Naming == iceberg.HadoopNaming {
		return "v"
	}
	prefix := h.pointer.Naming.Prefix(first)
	for ; size > 1; size /= 10 {
		prefix = strings.TrimSuffix(prefix, "0")
	}
	return prefix
}

// listPrefix notes the files from a version up that start like a block. It returns how many it
// noted, and whether a folder had at least limit names.
func (h *history) listPrefix(ctx context.Context, first, size int64, limit int) (noted int, full bool, err error) {
	for folder, list := range h.folders {
		names, err := list(ctx, h.blockPrefix(first, size), limit)
		if err != nil {
			return 0, false, fail(StoreError, "the folder %s could not be listed: %v", folder, err)
		}
		full = full || len(names) >= limit
		for _, base := range names {
			if name, isMetadata := iceberg.ParseFileName(base); isMetadata && name.Naming == h.pointer.Naming && name.Version >= first {
				h.file(folder + "/" + base).listed = true
				noted++
			}
		}
	}
	return noted, full, nil
}

// listBlock lists the whole block that holds a version.
func (h *history) listBlock(ctx context.Context, version, size int64) (noted int, err error) {
	first := version - version%size
	noted, full, err := h.listPrefix(ctx, first, size, blockLimit)
	if full {
		return 0, fail(TooLarge, "over %d files start with %q, too many to search", blockLimit, h.blockPrefix(first, size)).
			then("Name the target with --to (spec.to).")
	}
	if first < h.listedFrom && first+size >= h.listedFrom {
		h.listedFrom = first
	}
	return noted, err
}

// listNear lists the versions just past the pointer. That is enough while older files are there,
// because pruning takes the oldest first.
func (h *history) listNear(ctx context.Context) error {
	version := h.pointer.Version
	if _, err := h.listBlock(ctx, version, nearBlock); err != nil || version%nearBlock+lookAhead < nearBlock {
		return err
	}
	_, err := h.listBlock(ctx, version+lookAhead, nearBlock)
	return err
}

// listFar looks for a newer chain at any distance, in blocks that grow as they go: the pointer of a
// restored database can be thousands of pruned versions behind.
func (h *history) listFar(ctx context.Context) error {
	if _, err := h.listBlock(ctx, h.pointer.Version, searchBlock); err != nil {
		return err
	}
	first := h.pointer.Version - h.pointer.Version%searchBlock + searchBlock
	for size := int64(searchBlock); ; first += size {
		for first%(10*size) == 0 {
			size *= 10
		}
		noted, full, err := h.listPrefix(ctx, first, size, probeLimit)
		// A prefix that is full of older files shows a folder that nothing prunes.
		if err != nil || full && noted == 0 || strings.TrimPrefix(h.blockPrefix(first, size), "v") == "9" {
			return err
		}
	}
}

// listToEnd follows a newer chain to its last file.
func (h *history) listToEnd(ctx context.Context) error {
	for version := h.numbered()[0].Version; ; version += searchBlock {
		if noted, err := h.listBlock(ctx, version, searchBlock); err != nil || noted == 0 {
			return err
		}
	}
}
