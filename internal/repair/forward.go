package repair

import (
	"context"
	"fmt"

	"hms-operator.io/hms-operator/internal/iceberg"
)

// catchUp handles a catalog that is behind the store. It moves forward only when asked.
func (c *chooser) catchUp(ctx context.Context, newer []*file) (*target, error) {
	if !c.options.RollForward {
		return nil, refuse(CatalogBehind, "%s", behindMessage(newer)).then(behindAdvice)
	}
	if err := c.listToEnd(ctx); err != nil {
		return nil, err
	}
	c.cursor = &file{FileName: iceberg.FileName{Naming: c.pointer.Naming, Version: c.numbered()[0].Version + 1}}
	c.firstDamage, c.sharedLoss = nil, nil
	chosen, err := c.walk(ctx, func(ctx context.Context) (pick, error) {
		picked, err := c.searchBelow(ctx, c.cursor, c.pointer.Version+1, c.follows)
		if picked.file != nil && picked.Version <= c.pointer.Version {
			return pick{}, nil
		}
		return picked, err
	})
	switch {
	case err != nil:
		return nil, err
	case c.sharedLoss != nil:
		return nil, c.objection(ctx, c.sharedLoss, chosen)
	case chosen == nil:
		return nil, refuse(NoTarget, "the catalog is behind the store, but no newer file verifies%s", c.damageSeen())
	}
	chosen.forward = true
	return chosen, nil
}

const behindAdvice = "If the metastore's database was restored from a backup, --roll-forward (spec.rollForward) moves to the newest file."

func behindMessage(newer []*file) string {
	return fmt.Sprintf("the catalog is behind the store, where this table has later commits, up to version %d at least", newer[0].Version)
}
