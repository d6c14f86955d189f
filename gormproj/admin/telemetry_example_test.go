package admin_test

import (
	"log"

	"go.opentelemetry.io/otel"
	"go.uber.org/fx"

	"github.com/projections/projections/fxmodule"
	"github.com/projections/projections/gormproj"
	"github.com/projections/projections/gormproj/admin"
)

func ExampleInstrument() {
	var engine *gormproj.Engine // from gormproj.New

	stop, err := admin.Instrument(engine, otel.GetMeterProvider(), otel.GetTracerProvider())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = stop() }()
}

func ExampleInstrument_fx() {
	fx.New(
		fxmodule.Module,
		fx.Invoke(func(lc fx.Lifecycle, engine *gormproj.Engine) error {
			stop, err := admin.Instrument(engine, otel.GetMeterProvider(), otel.GetTracerProvider())
			if err == nil {
				lc.Append(fx.StopHook(stop))
			}
			return err
		}),
	).Run()
}
