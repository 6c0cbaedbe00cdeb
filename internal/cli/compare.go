package cli

import (
	"bytes"
	"errors"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/internal/compare"
	"github.com/kontext-eval/kontext-eval/internal/console"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name: "compare", Usage: "tell a change from noise, between two files of records or the variants in one", ArgsUsage: "BASE [CANDIDATE]",
		Flags: []cli.Flag{&cli.BoolFlag{Name: "json", DisableDefaultText: true, Usage: "print the comparison as JSON"}},
		Action: func(c *cli.Context) error {
			if c.NArg() < 1 || c.NArg() > 2 {
				return errors.New("kontext-eval compare takes one or two files of records, as in: kontext-eval compare main.jsonl branch.jsonl")
			}
			report, err := compareFiles(c.Args().Slice())
			if err != nil {
				return err
			}
			if !c.Bool("json") {
				console.Comparison(c.App.Writer, report)
			} else if _, err := c.App.Writer.Write(bytes.ReplaceAll(jsonx.Indented(report), []byte("##"), []byte(`#\u0023`))); err != nil { // no workflow command
				return err
			}
			switch {
			case report.Pair == nil:
			case report.Cases == 0:
				return errors.New("the two sides have no case in common")
			case report.Verdict == compare.Worse:
				return exitFailed
			}
			return nil
		},
	}
}

func compareFiles(paths []string) (*compare.Report, error) {
	studies, errs := make([]*compare.Study, len(paths)), make([]error, len(paths))
	var reading sync.WaitGroup
	for i, path := range paths {
		reading.Go(func() { studies[i], errs[i] = compare.Load(nil, path) })
	}
	reading.Wait()
	switch err := errors.Join(errs...); {
	case err != nil:
		return nil, err
	case len(studies) == 1:
		return compare.Variants(studies[0]), nil
	}
	return compare.BetweenFiles(studies[0], studies[1]), nil
}
