package hook

import (
	"context"
	"errors"

	"gorm.io/gorm"
)

// Two of GORM's own plugins replace a statement's connection pool, in callbacks of these names.
const (
	resolverName = "gorm:db_resolver"
	shardingName = "gorm:sharding"
)

type primaryKey struct{}

// OnPrimary returns a context whose statements dbresolver does not reroute, so that they never go to a
// replica.
func OnPrimary(ctx context.Context) context.Context {
	return context.WithValue(ctx, primaryKey{}, true)
}

func usesResolver(db *gorm.DB) bool { return db.Callback().Query().Get(resolverName) != nil }

// AdaptResolver makes dbresolver respect [OnPrimary], and puts the hook on
// whichever pool it picks. It reports false if db does not use dbresolver.
func (p *Pool) AdaptResolver(db *gorm.DB) (bool, error) {
	if !usesResolver(db) {
		return false, nil
	}
	c := db.Callback()
	adapt := func(resolve func(*gorm.DB)) func(*gorm.DB) {
		return func(db *gorm.DB) {
			if resolve == nil || db.Statement.Context.Value(primaryKey{}) != nil {
				return
			}
			resolve(db)
			db.Statement.ConnPool = p.withHook(db.Statement.ConnPool)
		}
	}
	return true, errors.Join(
		c.Create().Before("*").Replace(resolverName, adapt(c.Create().Get(resolverName))),
		c.Update().Before("*").Replace(resolverName, adapt(c.Update().Get(resolverName))),
		c.Delete().Before("*").Replace(resolverName, adapt(c.Delete().Get(resolverName))),
		c.Query().Before("*").Replace(resolverName, adapt(c.Query().Get(resolverName))),
		c.Row().Before("*").Replace(resolverName, adapt(c.Row().Get(resolverName))),
		c.Raw().Before("*").Replace(resolverName, adapt(c.Raw().Get(resolverName))))
}

// keepSharding keeps gorm.io/sharding working, whether it is added before or after the hook. With a Pool
// installed, GORM begins a write's default transaction on a connection that the plugin has not wrapped, and
// the write would miss its shard. So the plugin's callback is run again after gorm:begin_transaction.
func keepSharding(db *gorm.DB) error {
	rerun := func(callback func(name string) func(*gorm.DB)) func(*gorm.DB) {
		return func(db *gorm.DB) {
			if db.Plugins[shardingName] == nil {
				return
			}
			_, began := db.InstanceGet("gorm:started_transaction")
			if shard := callback(shardingName); began && shard != nil {
				shard(db)
			}
		}
	}
	const name = "gormproj:keep_sharding"
	c := db.Callback()
	return errors.Join(
		c.Create().Before("gorm:before_create").Register(name, rerun(c.Create().Get)),
		c.Update().Before("gorm:setup_reflect_value").Register(name, rerun(c.Update().Get)),
		c.Delete().Before("gorm:before_delete").Register(name, rerun(c.Delete().Get)))
}
