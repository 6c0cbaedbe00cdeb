package cli

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/suites"
)

var (
	//go:embed starter/suite.yaml
	starterSuite string
	//go:embed starter/orders.csv
	starterDataset string
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Usage: "write a starter suite that needs no key", ArgsUsage: "[FOLDER]",
		Action: func(c *cli.Context) error {
			if c.NArg() > 1 {
				return errors.New("kontext-eval init takes at most one folder")
			}
			folder := cmp.Or(c.Args().First(), ".")
			if err := createAll(folder, map[string]string{"suite.yaml": starterSuite, "orders.csv": starterDataset, "suite.schema.json": suites.Schema}); err != nil {
				return err
			}
			suite := filepath.Join(folder, "suite.yaml")
			printLines(c.App.Writer, fmt.Sprintf(`Wrote %[1]s, with its dataset orders.csv and suite.schema.json for your editor.

Run it:
  kontext-eval run %[2]s --html report.html

It uses a fake model. For a real one, set provider and model in the suite, as its comments
show, and export the key: OPENAI_API_KEY or ANTHROPIC_API_KEY.`, suite, shellWord(filepath.ToSlash(suite))))
			return nil
		},
	}
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:-]+$`)

// shellWord quotes a text for a POSIX shell, if it needs that.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// createAll writes all of the files or none, and replaces nothing.
func createAll(folder string, files map[string]string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	var created []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		path := filepath.Join(folder, name)
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err == nil {
			created = append(created, path)
			_, err = file.WriteString(files[name])
			err = errors.Join(err, file.Close())
		} else if errors.Is(err, fs.ErrExist) {
			err = fmt.Errorf("%s exists, and init overwrites nothing; name another folder", path)
		}
		if err != nil {
			for _, path := range created {
				err = errors.Join(err, os.Remove(path))
			}
			return err
		}
	}
	return nil
}
