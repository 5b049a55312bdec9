package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/train"
)

func ExampleFit() {
	ctx := context.Background()
	table, err := datasets.Read(ctx, datasets.Options{}, "../datasets/sample/penguins.csv")
	if err != nil {
		log.Fatal(err)
	}
	fit, err := train.Fit(ctx, table, train.Options{Target: "species", CV: 5})
	if err != nil {
		log.Fatal(err)
	}
	predictions, err := fit.Model.Predict(ctx, table)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s; accuracy %.2f; the first is %s\n", fit.Status, fit.Metrics.CV.Accuracy, predictions.Label(0))
	// Output: converged; accuracy 0.99; the first is Adelie
}

func ExampleFit_standardErrors() {
	fit, err := train.Fit(context.Background(), datasets.Penguins(), train.Options{
		Target: "body_mass_g", Features: []string{"flipper_length_mm"},
	})
	if err != nil {
		log.Fatal(err)
	}
	const name = "flipper_length_mm"
	fmt.Printf("%.1f ± %.1f grams a millimetre\n", fit.Coefficients.Of(name)[0], fit.StandardErrors.Of(name)[0])
	// Output: 49.7 ± 1.5 grams a millimetre
}
