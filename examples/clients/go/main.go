package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	executorv1 "penstock/gen/go/penstock/executor/v1"
)

type quote struct {
	ID    string `json:"id"`
	Total int    `json:"total"`
}

func main() {
	serviceConfig := must(os.ReadFile("../service-config.json"))
	penstock := must(New(Config{
		Gate:          cmp.Or(os.Getenv("PENSTOCK_GATE"), "127.0.0.1:7400"),
		Runner:        cmp.Or(os.Getenv("PENSTOCK_RUNNER"), "127.0.0.1:7400"),
		APIKey:        os.Getenv("PENSTOCK_API_KEY"),
		TLS:           os.Getenv("PENSTOCK_TLS") == "true",
		ServiceConfig: string(serviceConfig),
	}))
	ctx := context.Background()

	for _, total := range []int{20, 80} {
		draft := quote{ID: rand.Text(), Total: total}
		answer := must(penstock.AskGate(ctx, "quote.pre", draft))
		if answer.GetVerdict() != executorv1.Verdict_VERDICT_ALLOWED {
			fmt.Println("Refused:", strings.Join(answer.GetRun().GetReasons(), " "))
			continue
		}
		runID := must(penstock.StartRun(ctx, "price-quote", draft, draft.ID))
		run := must(penstock.WaitRun(ctx, runID))
		// A json.Number keeps every digit of an amount.
		var output struct{ WithTax json.Number }
		if err := json.Unmarshal([]byte(run.GetOutputJson()), &output); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s with tax\n", run.GetStatus(), output.WithTax)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
