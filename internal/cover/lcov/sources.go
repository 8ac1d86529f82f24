package lcov

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// FindSources returns where each file's source is on this machine, or "". A
// relative path is tried under the roots, in the working directory, beside its
// tracefile, and one folder above that. What is still missing is sought under
// the roots without the start of its path, as for a tree that has moved.
func FindSources(files []FileSummary, roots []string) []string {
	found := make([]string, len(files))
	for i, file := range files {
		var candidates []string
		for _, name := range slices.Compact([]string{file.Path, Slashed(strings.TrimSpace(file.Path))}) {
			for _, root := range roots {
				candidates = append(candidates, root+"/"+name)
			}
			if candidates = append(candidates, name); !filepath.IsAbs(name) {
				beside := filepath.Dir(file.Combined.Origin.File)
				candidates = append(candidates, beside+"/"+name, beside+"/../"+name)
			}
		}
		if first := slices.IndexFunc(candidates, isRegular); first >= 0 {
			found[i] = candidates[first]
		}
	}
	for _, root := range roots {
		findMoved(files, root, found)
	}
	return found
}

// findMoved takes root for the one old folder that explains the most missing
// files, so that a file is not mistaken for a namesake elsewhere in the tree.
func findMoved(files []FileSummary, root string, found []string) {
	explains := map[string][]int{}
	var best string
	for i, file := range files {
		if found[i] != "" {
			continue
		}
		path := Slashed(file.Path)
		for end := range len(path) {
			if old := path[:end+1]; path[end] == '/' && isRegular(root+path[end:]) {
				if explains[old] = append(explains[old], i); len(explains[old]) > len(explains[best]) {
					best = old
				}
			}
		}
	}
	for _, i := range explains[best] {
		found[i] = root + "/" + Slashed(files[i].Path)[len(best):]
	}
}

// isRegular keeps a tracefile from naming a pipe or a device, which could be read for ever.
func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// FirstChangedLine returns the first line of a source that does not have its checksum, or 0.
// Checksums of another length than MD5's are some producer's own, and cannot be checked.
func (f *File) FirstChangedLine(source []byte) uint32 {
	matches := func(text []byte, want string) bool {
		sum := md5.Sum(text)
		return base64.RawStdEncoding.EncodeToString(sum[:]) == want
	}
	var line []byte
	var number uint32
	for _, checksum := range f.Checksums {
		for ; number < checksum.Line && len(source) > 0; number++ {
			line, source, _ = bytes.Cut(source, []byte("\n"))
		}
		if number == 0 || number < checksum.Line || len(checksum.Sum) != base64.RawStdEncoding.EncodedLen(md5.Size) {
			continue
		}
		if plain := bytes.TrimPrefix(bytes.TrimSuffix(line, []byte("\r")), []byte(byteOrderMark)); !matches(plain, checksum.Sum) && !matches(line, checksum.Sum) {
			return number
		}
	}
	return 0
}
