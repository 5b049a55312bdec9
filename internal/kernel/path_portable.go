//go:build !amd64 || purego

package kernel

func widestPath() path { return pathGo }
