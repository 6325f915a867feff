package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// usageError is wrong usage that a command finds itself. It exits with 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// arguments takes the named arguments. One in brackets may be left out, and one that ends in "...]" repeats.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names) && names[len(args)][0] != '[':
			return usagef("%s is missing: %s", names[len(args)], cmd.UseLine())
		case len(args) > len(names) && !strings.HasSuffix(names[len(names)-1], "...]"):
			return usagef("too many arguments; put quotes around one that holds spaces: %s", cmd.UseLine())
		}
		return nil
	}
}

// shieldComments keeps SQL that starts with a comment from being taken for a flag.
func shieldComments(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "--") && strings.Contains(arg, "\n") {
			args[i] = " " + arg
		}
	}
	return args
}

// choiceFlag adds a flag that takes one of a list, the first by default.
func choiceFlag(cmd *cobra.Command, value *string, name string, choices []string) {
	cmd.Flags().StringVarP(value, name, name[:1], choices[0], "one of "+strings.Join(choices, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// choose checks that a value is one of the choices, in any letter case.
func choose(what string, value *string, choices []string) error {
	if !slices.Contains(choices, strings.ToLower(*value)) {
		return usagef("%s is one of %s, not %q", what, strings.Join(choices, ", "), *value)
	}
	*value = strings.ToLower(*value)
	return nil
}
