package records

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/kontext-eval/kontext-eval/internal/filelock"
	"github.com/kontext-eval/kontext-eval/internal/jsonx"
)

const (
	// PreviousSuffix is added to the name of the records that a new run displaces.
	PreviousSuffix = ".prev"
	// PendingSuffix is added to the name of the records that a resumed run may still
	// use, for as long as it is not complete.
	PendingSuffix = ".pending"

	fileMode     = 0o644
	syncInterval = time.Second
)

// Journal appends records to a JSONL file. A record survives the death of the
// process once Append returns, and a power cut a second later. It is safe for
// concurrent use.
type Journal struct {
	file    *os.File
	closing chan struct{}
	syncer  sync.WaitGroup

	mu   sync.Mutex
	size int64
	err  error
}

// OpenJournal takes the file at path for this run alone, and changes nothing in it.
func OpenJournal(path string) (*Journal, error) {
	file, err := openLocked(path)
	if err != nil {
		return nil, err
	}
	journal := &Journal{file: file, closing: make(chan struct{})}
	journal.syncer.Go(journal.syncPeriodically)
	return journal, nil
}

func openLocked(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, fileMode)
	if err != nil {
		return nil, err
	}
	locked := filelock.HeldElsewhere(file)
	opened, _ := file.Stat()
	if named, _ := os.Stat(path); locked || !os.SameFile(opened, named) {
		return nil, errors.Join(fmt.Errorf("another run is writing %s", path), file.Close())
	}
	return file, nil
}

// Restart empties the journal. Earlier records, pending ones too, move to its path + PreviousSuffix.
func (j *Journal) Restart() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	path := j.file.Name()
	if j.hasPending() {
		if err := j.savePrevious(); err != nil {
			return err
		}
		return cmp.Or(j.DropPending(), os.Truncate(path, 0))
	}
	earlier, err := j.file.Stat()
	if err != nil || earlier.Size() == 0 {
		return err
	}
	if err := j.reopen(func() error { return os.Rename(path, path+PreviousSuffix) }); err != nil {
		return err
	}
	_ = j.file.Chmod(earlier.Mode()) // not every file system has modes
	return nil
}

func (j *Journal) hasPending() bool {
	_, err := os.Stat(j.file.Name() + PendingSuffix)
	return err == nil
}

// savePrevious copies the journal's whole lines, and the pending records that it lacks.
func (j *Journal) savePrevious() error {
	path, merges, saved := j.file.Name(), j.hasPending(), map[Key]bool{}
	isNew := func(line []byte) bool {
		record, err := Parse(line)
		if err != nil {
			return true
		}
		defer func() { saved[record.Key()] = true }()
		return !saved[record.Key()]
	}
	return j.writeDurably(path+PreviousSuffix, func(out io.Writer) error {
		for _, source := range []string{path, path + PendingSuffix} {
			err := eachLine(source, func(line []byte) (err error) {
				if !merges || isNew(line) {
					_, err = fmt.Fprintf(out, "%s\n", line)
				}
				return err
			})
			if err != nil && !errors.Is(err, errTorn) && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
}

// DropPending removes what Rewrite set aside.
func (j *Journal) DropPending() error {
	if err := os.Remove(j.file.Name() + PendingSuffix); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (j *Journal) reopen(rename func() error) error {
	if err := filelock.CloseAfter(j.file, rename); err != nil {
		return err
	}
	file, err := openLocked(j.file.Name())
	if err != nil {
		return err
	}
	j.file = file
	j.size, err = file.Seek(0, io.SeekEnd)
	return err
}

// Sink takes a record.
type Sink func(*Record) error

// Rewrite replaces the journal's content, in one step, with the records that fill
// passes to keep. Before that, those that it passes to setAside are at the path +
// PendingSuffix, and if it says that it dropped some, the earlier content is at the
// path + PreviousSuffix.
func (j *Journal) Rewrite(fill func(keep, setAside Sink) (dropped bool, err error)) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	path := j.file.Name()
	// The names are fixed, so that the next run clears what a killed one left.
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".draft")
	defer os.Remove(draft)
	defer os.Remove(draft + PendingSuffix)
	var dropped bool
	err := j.writeDurably(draft, func(kept io.Writer) error {
		return j.writeDurably(draft+PendingSuffix, func(aside io.Writer) (err error) {
			dropped, err = fill(sinkTo(kept), sinkTo(aside))
			return err
		})
	})
	if err == nil && dropped {
		err = j.savePrevious()
	}
	if err != nil {
		return err
	}
	if aside, err := os.Stat(draft + PendingSuffix); err != nil || aside.Size() > 0 {
		if err := os.Rename(draft+PendingSuffix, path+PendingSuffix); err != nil {
			return err
		}
	}
	return j.reopen(func() error { return os.Rename(draft, path) })
}

func sinkTo(out io.Writer) Sink {
	return func(record *Record) error {
		line, err := jsonx.Line(record)
		if err == nil {
			_, err = out.Write(line)
		}
		return err
	}
}

// writeDurably makes a file with the journal's own permissions.
func (j *Journal) writeDurably(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if own, err := j.file.Stat(); err == nil {
		_ = file.Chmod(own.Mode()) // not every file system has modes
	}
	out := bufio.NewWriterSize(file, 256<<10)
	return cmp.Or(write(out), out.Flush(), file.Sync(), file.Close())
}

// Append writes one record. After an error the file still holds whole lines only.
func (j *Journal) Append(record *Record) error {
	line, err := jsonx.Line(record)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return j.err
	}
	if _, err := j.file.Write(line); err != nil {
		j.err = errors.Join(err, j.file.Truncate(j.size))
		return j.err
	}
	j.size += int64(len(line))
	return nil
}

func (j *Journal) syncPeriodically() {
	ticker := time.NewTicker(syncInterval)
	defer ticker.Stop()
	for {
		select {
		case <-j.closing:
			return
		case <-ticker.C:
			j.mu.Lock()
			file := j.file
			j.mu.Unlock()
			if err := file.Sync(); err != nil && !errors.Is(err, os.ErrClosed) {
				j.mu.Lock()
				j.err = err
				j.mu.Unlock()
			}
		}
	}
}

// Close makes the records durable. It returns any error that the journal met.
func (j *Journal) Close() error {
	close(j.closing)
	j.syncer.Wait()
	if j.err == nil {
		j.err = j.file.Sync()
	}
	return cmp.Or(j.err, j.file.Close())
}
