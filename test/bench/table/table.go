//go:build bench

// Package table prints a benchmark's figures as the Markdown of docs/benchmarks.md.
package table

import "fmt"

// Header starts a table.
func Header() {
	fmt.Println("| Work | Ours | Baseline | Result | Target |\n| --- | --- | --- | --- | --- |")
}

// Row prints one comparison, and marks a target that is not met.
func Row(work, ours, baseline, result, target string, met bool) {
	if !met {
		target += ": **missed**"
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", work, ours, baseline, result, target)
}
