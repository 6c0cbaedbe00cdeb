package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/kontext-eval/kontext-eval/suites"
)

// examples end each command's help.
var examples = map[string][]string{
	"init":       {"init evals"},
	"run":        {"run suite.yaml --html report.html", "run suite.yaml --baseline main.jsonl --markdown report.md", "run suite.yaml --case 'refund-*' --repeats 10", "run suite.yaml --resume"},
	"validate":   {"validate evals/*.yaml"},
	"plan":       {"plan suite.yaml --variant small"},
	"grade":      {"grade suite.yaml eval-results/suite.jsonl", "grade suite.yaml shards/*.jsonl --baseline main.jsonl"},
	"compare":    {"compare eval-results/study.jsonl", "compare main.jsonl branch.jsonl --json"},
	"report":     {"report eval-results/suite.jsonl --html report.html --junit junit.xml"},
	"schema":     {"schema > suite.schema.json"},
	"clean":      {"clean --namespace evals"},
	"acceptance": {"acceptance --provider openai --model MODEL --scenario text"},
	"completion": {"completion bash > ~/.local/share/bash-completion/completions/kontext-eval", "completion zsh >> ~/.zshrc", "completion fish > ~/.config/fish/completions/kontext-eval.fish"},
}

func describe(command *cli.Command) string {
	if examples[command.Name] == nil {
		return ""
	}
	return "For example:\n  kontext-eval " + strings.Join(examples[command.Name], "\n  kontext-eval ")
}

const shells = "bash zsh fish"

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print the script that completes commands and flags in a shell", ArgsUsage: "bash|zsh|fish",
		Action: func(c *cli.Context) (err error) {
			var script string
			switch strings.Join(c.Args().Slice(), " ") {
			case "bash":
				script = bashCompletion(c.App)
			case "zsh":
				script = "autoload -U +X compinit bashcompinit && compinit && bashcompinit\n" + bashCompletion(c.App)
			case "fish":
				script, err = c.App.ToFishCompletion()
				script += fmt.Sprintf("complete -c kontext-eval -n '__fish_seen_subcommand_from completion' -f -a '%s'\n", shells)
			default:
				return errors.New("kontext-eval completion takes bash, zsh or fish")
			}
			fmt.Fprint(c.App.Writer, script)
			return err
		},
	}
}

// bashCompletion leaves any word that is no command or flag to the shell, as a file's name.
func bashCompletion(app *cli.App) string {
	var names []string
	var cases strings.Builder
	for _, command := range app.VisibleCommands() {
		flags := []string{"--help"}
		for _, flag := range command.VisibleFlags() {
			flags = append(flags, "--"+flag.Names()[0])
		}
		names = append(names, command.Name)
		fmt.Fprintf(&cases, "      %s) words=%q ;;\n", command.Name, strings.Join(slices.Compact(slices.Sorted(slices.Values(flags))), " "))
	}
	return fmt.Sprintf(`_kontext_eval() {
  local word=${COMP_WORDS[COMP_CWORD]} words=
  if ((COMP_CWORD == 1)); then
    words="%[1]s --version"
  elif ((COMP_CWORD == 2)) && [[ ${COMP_WORDS[1]} == help ]]; then
    words="%[1]s"
  elif ((COMP_CWORD == 2)) && [[ ${COMP_WORDS[1]} == completion && $word != -* ]]; then
    words=%[2]q
  elif [[ ${COMP_WORDS[1]} == acceptance && ${COMP_WORDS[COMP_CWORD-1]} == --target ]]; then
    words="local kubernetes"
  elif [[ ${COMP_WORDS[COMP_CWORD-1]} == --target ]]; then
    words=%[3]q
  elif [[ $word == -* ]]; then
    case ${COMP_WORDS[1]} in
%[4]s    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _kontext_eval kontext-eval
`, strings.Join(names, " "), shells, strings.Join(suites.TargetTypes(), " "), &cases)
}
