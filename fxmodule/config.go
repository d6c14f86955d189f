package fxmodule

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.uber.org/fx"

	"github.com/projections/projections/gormproj"
)

// configReached is provided only if fx can build the app's Config and give it to this module.
type configReached bool

func reachConfig(gormproj.Config) configReached { return true }

// checkConfig fails if the app provides a Config that the engine did not receive. fx gives an optional
// dependency its zero value not only when it is absent, but also when it cannot be built or is private to
// another module.
func (in engineIn) checkConfig() error {
	constructor, provided := providerOf[gormproj.Config](in.Graph)
	if provided && !bool(in.Reached) {
		return fmt.Errorf("fxmodule: the gormproj.Config from %s cannot reach the engine: either it is fx.Private to another module, "+
			"or its constructor lacks a dependency, which fx.Invoke(func(gormproj.Config) {}) will name", constructor)
	}
	_, pointerProvided := providerOf[*gormproj.Config](in.Graph)
	if in.Pointer != nil || pointerProvided && !provided {
		return errors.New("fxmodule: the app provides a *gormproj.Config, which would be ignored: provide the Config as a value")
	}
	return nil
}

var constructorLabel = regexp.MustCompile(`constructor_\d+ \[.*label="(.*)"`)

// providerOf returns the name of a constructor of T. It parses fx's DOT graph, which is the only way to see
// the constructors of all modules.
func providerOf[T any](graph fx.DotGraph) (constructor string, found bool) {
	result := strconv.Quote(reflect.TypeFor[T]().String()) + " ["
	for line := range strings.Lines(string(graph)) {
		if label := constructorLabel.FindStringSubmatch(line); label != nil {
			constructor = strings.Replace(label[1], "makeFuncStub", "fx.Supply or fx.Annotate", 1)
		}
		if strings.HasPrefix(strings.TrimSpace(line), result) {
			return constructor, true
		}
	}
	return "", false
}
