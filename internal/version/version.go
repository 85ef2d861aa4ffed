// Package version holds the release number that the build stamps in.
package version

// Version is set with -ldflags by the Makefile.
var Version = "dev"
