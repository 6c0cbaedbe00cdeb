package records

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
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

// Restart empties the journal. Earlier records move to its path + PreviousSuffix.
func (j *Journal) Restart() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if earlier, err := j.file.Stat(); err != nil || earlier.Size() == 0 {
		return err
	}
	path := j.file.Name()
	return j.reopen(func() error { return os.Rename(path, path+PreviousSuffix) })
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

// Rewrite replaces the journal's content, in one step, with the records that fill
// passes to keep. If fill says that it dropped some, the earlier content is copied
// to the path + PreviousSuffix first.
func (j *Journal) Rewrite(fill func(keep func(*Record) error) (dropped bool, err error)) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	path := j.file.Name()
	// The name is fixed, so that the next run clears what a killed one left.
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".draft")
	defer os.Remove(draft)
	var dropped bool
	err := writeDurably(draft, func(out io.Writer) (err error) {
		dropped, err = fill(func(record *Record) error {
			line, err := jsonx.Line(record)
			if err == nil {
				_, err = out.Write(line)
			}
			return err
		})
		return err
	})
	if err == nil && dropped {
		err = writeDurably(path+PreviousSuffix, func(out io.Writer) error {
			earlier, err := os.Open(path)
			if err != nil {
				return err
			}
			defer earlier.Close()
			_, err = io.Copy(out, earlier)
			return err
		})
	}
	if err != nil {
		return err
	}
	return j.reopen(func() error { return os.Rename(draft, path) })
}

func writeDurably(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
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
	return errors.Join(j.err, j.file.Close())
}
