package plan

import (
	"context"
	"fmt"
	"reflect"

	"github.com/projections/projections/gormproj/internal/deep"
	"github.com/projections/projections/gormproj/internal/tenant"
)

// NewModel returns the model that a key starts with.
func (p *Plan) NewModel(key string) (any, error) {
	model := p.Shape.New()
	if p.Init != nil {
		var in []reflect.Value
		if p.initKey != nil {
			arg, err := p.decodeKey(key, p.initKey)
			if err != nil {
				return nil, err
			}
			in = append(in, arg)
		}
		reflect.ValueOf(model).Elem().Set(reflect.ValueOf(p.Init).Call(in)[0])
		model = deep.Copy(model) // the factory may return the same map every time
	}
	if p.Shape.Key == nil {
		return model, nil
	}
	return model, p.Shape.Key.Set(reflect.ValueOf(model).Elem(), key)
}

// CheckKey fails if the model's key field no longer holds the key.
func (p *Plan) CheckKey(model any, key string) error {
	if p.Shape.Key == nil || p.Shape.HasStringKey(model, key) {
		return nil
	}
	now, err := p.Shape.Key.Of(reflect.ValueOf(model).Elem())
	if err == nil && now != key {
		err = fmt.Errorf("it changed the model's key from %q to %q: the engine sets the key, so leave that field alone", key, now)
	}
	return err
}

// KeyValue decodes a key into the model's key type. If it cannot, it returns the encoded string.
func (p *Plan) KeyValue(key string) any {
	if value, err := p.decodeKey(key, nil); err == nil {
		return value.Interface()
	}
	return key
}

func (p *Plan) decodeKey(key string, t reflect.Type) (reflect.Value, error) {
	key = p.WithoutTenant(key)
	switch {
	case p.Shape != nil && p.Shape.OwnKey != nil:
		return p.Shape.OwnKey.Decode(key, t)
	case t != nil:
		return reflect.ValueOf(key).Convert(t), nil
	}
	return reflect.ValueOf(key), nil
}

// EncodeKey encodes a key that the app gives for one of the models. It adds the context's tenant if they have one.
func (p *Plan) EncodeKey(ctx context.Context, key any) (string, error) {
	if !p.Tenanted() {
		return p.encodeOwnKey(key)
	}
	name, err := tenant.ScopeOf(ctx).One()
	if err != nil {
		return "", err
	}
	own, err := p.encodeOwnKey(key)
	if err != nil {
		return "", err
	}
	if p.Shape.OwnKey == nil && own != p.Title {
		return "", fmt.Errorf("the key of a Global model is the projection's name, not %q", own)
	}
	return p.Shape.Key.JoinTenant(name, own)
}

func (p *Plan) encodeOwnKey(key any) (string, error) {
	if p.Shape.OwnKey != nil {
		return p.Shape.OwnKey.Encode(key)
	}
	if name := reflect.ValueOf(key); name.Kind() == reflect.String {
		return name.String(), nil
	}
	return "", fmt.Errorf("the key of a Global model is the projection's name, not a %T", key)
}
