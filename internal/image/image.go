// Package image packs a static program into a container image, with no daemon,
// registry or base image.
package image

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

const (
	user = "65532"
	// RootsPath is where Debian keeps the CA roots, and where an image gets them.
	RootsPath = "/etc/ssl/certs/ca-certificates.crt"
)

// Spec describes an image for Linux on this machine's architecture.
type Spec struct {
	Tag string
	// Program is the path of the entry point on this machine, and Args its default arguments.
	Program string
	Args    []string
	// Busybox is the path of a static busybox, and Roots of a bundle of CA certificates.
	Busybox, Roots string
	// Files maps absolute paths in the image to files or folders on this machine.
	Files map[string]string
	// Env adds variables, and Ports lists the TCP ports that the program may listen on.
	Env   []string
	Ports []int
}

// Write saves the image at path, as "docker save" would. It runs as a user who
// is not root, and the same inputs give the same bytes.
func (s Spec) Write(path string) error {
	tag, err := name.NewTag(s.Tag)
	if err != nil {
		return err
	}
	archive, err := s.archive()
	if err != nil {
		return err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil },
		tarball.WithCompressedCaching)
	if err != nil {
		return err
	}
	ports := map[string]struct{}{}
	for _, port := range s.Ports {
		ports[fmt.Sprint(port, "/tcp")] = struct{}{}
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/" + s.installed()}, Cmd: s.Args, User: user + ":" + user, WorkingDir: "/tmp",
			Env: append([]string{"PATH=/usr/local/bin:/bin", "HOME=/tmp"}, s.Env...), ExposedPorts: ports,
		},
	})
	if err == nil {
		image, err = mutate.AppendLayers(image, layer)
	}
	if err != nil {
		return err
	}
	return tarball.WriteToFile(path, tag, image)
}

func (s Spec) installed() string { return "usr/local/bin/" + filepath.Base(s.Program) }

func (s Spec) archive() ([]byte, error) {
	if err := errors.Join(checkStatic(s.Program), checkStatic(s.Busybox)); err != nil {
		return nil, err
	}
	applets, err := exec.Command(s.Busybox, "--list").Output()
	if err != nil {
		return nil, fmt.Errorf("list busybox's commands: %w", err)
	}
	root := tree{"tmp": {Header: tar.Header{Typeflag: tar.TypeDir, Mode: 0o1777}}}
	for applet := range strings.FieldsSeq(string(applets)) {
		root.add("bin/"+applet, entry{Header: tar.Header{Typeflag: tar.TypeSymlink, Linkname: "busybox", Mode: 0o777}})
	}
	root.add("etc/passwd", entry{tar.Header{Mode: 0o644}, []byte("nonroot:x:" + user + ":" + user + "::/tmp:/bin/sh\n")})
	err = errors.Join(root.copy("bin/busybox", s.Busybox, 0o755), root.copy(s.installed(), s.Program, 0o755), root.copy(RootsPath[1:], s.Roots, 0o644))
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		err = errors.Join(err, root.copyAll(name, s.Files[name]))
	}
	if err != nil {
		return nil, err
	}
	return root.archive()
}

func checkStatic(program string) error {
	file, err := elf.Open(program)
	if err != nil {
		return fmt.Errorf("an image needs a static Linux program at %s: %w", program, err)
	}
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return fmt.Errorf("%s is not static; Debian's static busybox is the package busybox-static", program)
	}
	return nil
}

// tree is a file system by path, without the leading slash.
type tree map[string]entry

type entry struct {
	tar.Header
	data []byte
}

func (t tree) add(name string, file entry) {
	t[name] = file
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		t[folder] = entry{Header: tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}}
	}
}

func (t tree) copy(name, source string, mode int64) error {
	data, err := os.ReadFile(source)
	t.add(name, entry{tar.Header{Mode: mode}, data})
	return err
}

// copyAll copies a file or a folder, readable for all. It refuses links below a folder.
func (t tree) copyAll(name, source string) error {
	source, err := filepath.EvalSymlinks(source)
	if err != nil {
		return err
	}
	return filepath.Walk(source, func(file string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is a link or a special file", file)
		}
		below, _ := filepath.Rel(source, file)
		return t.copy(path.Join("/", name, filepath.ToSlash(below))[1:], file, 0o644|int64(info.Mode()>>6&1)*0o111)
	})
}

func (t tree) archive() ([]byte, error) {
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		file := t[name]
		file.Name, file.Size = name, int64(len(file.data))
		if err := writer.WriteHeader(&file.Header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(file.data); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return out.Bytes(), err
}
