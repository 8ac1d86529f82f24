package driver

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// cachedObject returns the path of an object made from run-time support in C.
func (s *Session) cachedObject(name, source string) (string, error) {
	return s.cachedSupport(name, ".o", source, "-c")
}

// cachedSupport compiles run-time support on first use, and keeps it in the user's cache if that can be written.
func (s *Session) cachedSupport(name, extension, source string, flags ...string) (string, error) {
	flags = append([]string{"-O2", "-fPIC"}, flags...)
	cached := ""
	if directory, err := os.UserCacheDir(); err == nil {
		key := sha256.Sum256([]byte(strings.Join(flags, " ") + "\n" + source))
		if cached = filepath.Join(directory, "whet", fmt.Sprintf("%s-%x%s", name, key[:12], extension)); isFile(cached) {
			return cached, nil
		}
	}
	path, err := s.scratchFile(name+".c", []byte(source))
	if err != nil {
		return "", err
	}
	object := strings.TrimSuffix(path, ".c") + extension
	if err := s.invoke(invocation{find: findCC, args: append([]string{path, "-o", object}, flags...), output: s.streams.Err, messages: s.streams.Err}); err != nil {
		return "", err
	}
	if contents, err := os.ReadFile(object); err == nil && cached != "" && os.MkdirAll(filepath.Dir(cached), 0o755) == nil {
		_ = s.replace(cached, 0o644, writing(contents)) // the next build will try again
	}
	return object, nil
}
