package driver

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// cachedObject returns the path of an object made from run-time support in C.
// It is compiled on first use, and kept in the user's cache if that can be written.
func (s *Session) cachedObject(name, source string) (string, error) {
	flags := []string{"-O2", "-fPIC", "-c"}
	cached := ""
	if directory, err := os.UserCacheDir(); err == nil {
		key := sha256.Sum256([]byte(strings.Join(flags, " ") + "\n" + source))
		if cached = filepath.Join(directory, "whet", fmt.Sprintf("%s-%x.o", name, key[:12])); isFile(cached) {
			return cached, nil
		}
	}
	path, err := s.scratchFile(name+".c", []byte(source))
	if err != nil {
		return "", err
	}
	object := strings.TrimSuffix(path, ".c") + ".o"
	if err := s.invoke(invocation{find: findCC, args: append(flags, path, "-o", object), output: s.streams.Err, messages: s.streams.Err}); err != nil {
		return "", err
	}
	if contents, err := os.ReadFile(object); err == nil && cached != "" && os.MkdirAll(filepath.Dir(cached), 0o755) == nil {
		_ = s.replace(cached, 0o644, writing(contents)) // the next build will try again
	}
	return object, nil
}
