package undo

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/unix"

	"aromba/cage"
)

// Adjust records a file's attributes. It does so before every change of them, since an ordinary
// user can undo a step only with the modes that it was made under.
func (k *Keeper) Adjust(entry cage.Entry) error {
	h, file, err := k.object(entry)
	if err != nil {
		return err
	}
	defer h.close()
	if k.files[file] == runsOwn && !isFolder(&h.stat) {
		return nil
	}
	if isFile(&h.stat) {
		k.writers.watch(h, file, entry.Mount)
	}
	attributes, err := h.attributes()
	if err == nil {
		r := record{Kind: adjusted, Path: []byte(entry.Path), id: file, Attributes: attributes}
		if attributes.powerful() {
			r.Content = h.digest(math.MaxInt64)
		}
		err = k.write(r)
	}
	if err != nil {
		return unsaved(entry.Path, err)
	}
	return nil
}

// Edit copies a file's content, once.
func (k *Keeper) Edit(entry cage.Entry) error {
	h, file, err := k.object(entry)
	if err != nil {
		return err
	}
	defer h.close()
	if k.files[file] >= copied {
		return nil
	}
	if attributes, err := h.attributes(); err != nil || attributes.powerful() {
		// A write takes those powers away.
		if err := k.Adjust(entry); err != nil {
			return err
		}
	}
	if !k.writers.watch(h, file, entry.Mount) && h.openForWriting() {
		k.writers.add(file)
	}
	r := record{Kind: edited, Path: []byte(entry.Path), id: file}
	if err = k.copy(h, &r); err == nil {
		err = k.write(r)
	}
	if err != nil {
		return unsaved(entry.Path, err)
	}
	k.files[file] = copied
	return nil
}

func (k *Keeper) copy(h *handle, r *record) error {
	vault, err := k.slot(r)
	if err != nil {
		return err
	}
	original, err := h.reopen(os.O_RDONLY)
	if err != nil {
		return err
	}
	defer original.Close()
	fd, err := unix.Openat(vault, r.slotName(), unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	saved := os.NewFile(uintptr(fd), "the copy")
	if err = errors.Join(copyContent(saved, original), saved.Close()); err != nil {
		unix.Unlinkat(vault, r.slotName(), 0)
	}
	return err
}

func (k *Keeper) Create(entry cage.Entry, change func() error) error {
	file, _, err := k.enter(entry)
	if err == nil {
		err = k.announce(change, record{Kind: creating, Path: []byte(entry.Path), id: file})
	}
	if err != nil {
		return err
	}
	h, err := open(entry.Path)
	if err != nil {
		return nil // another program has removed it already
	}
	defer h.close()
	made := creation(entry.Path, file.Vault, h)
	if !made.Link {
		k.files[made.id] = runsOwn
		if isFile(&h.stat) {
			k.writers.watch(h, made.id, entry.Mount)
		}
	}
	if err := k.write(made); err != nil {
		return unsaved(entry.Path, err)
	}
	return nil
}

func creation(path string, vault int, h *handle) record {
	return record{Kind: created, Path: []byte(path), id: id{vault, h.stat.Ino}, Link: !isFolder(&h.stat) && h.stat.Nlink > 1}
}

// removal returns the record for the end of a name in k.parent.
func (k *Keeper) removal(entry cage.Entry) (r record, vault int, name string, err error) {
	file, name, err := k.enter(entry)
	if err != nil {
		return r, 0, name, err
	}
	r = record{Kind: removed, Path: []byte(entry.Path), id: file, Parent: k.parent.stat.Ino, ParentOwner: k.parent.stat.Uid}
	if !entry.Folder {
		vault, err = k.slot(&r)
	} else {
		// A folder is not moved into the vault: a chore that stood in it could walk on from there.
		var h *handle
		if h, err = open(entry.Path); err == nil {
			defer h.close()
			r.Times = []unix.Timespec{h.stat.Atim, h.stat.Mtim}
			r.Attributes, err = h.attributes()
		}
	}
	if err != nil {
		err = unsaved(entry.Path, err)
	}
	return r, vault, name, err
}

// Remove moves a file into the vault, which takes no space and keeps all that it is.
func (k *Keeper) Remove(entry cage.Entry, change func() error) error {
	r, vault, name, err := k.removal(entry)
	if err != nil {
		return err
	}
	if r.Slot > 0 {
		change = func() error {
			return intoVault(entry.Path, unix.Renameat(k.parent.fd, name, vault, r.slotName()))
		}
	}
	if err = k.announce(change, r); err == nil && r.Slot == 0 {
		delete(k.files, r.id) // its number can be used again
	}
	return err
}

// intoVault tells the vault's failures from those that the chore would have met anyway.
func intoVault(path string, err error) error {
	if err == unix.EXDEV || err == unix.ENOSPC || err == unix.EDQUOT || err == unix.EMLINK {
		return unsaved(path, err)
	}
	return err
}

// Move records a rename. What it replaces is linked into the vault, so that the name never fails.
func (k *Keeper) Move(from, to cage.Entry, exchange bool, change func() error) error {
	defer k.leave() // its path may have changed
	file, name, err := k.enter(from)
	if err != nil {
		return err
	}
	if stat, err := statAt(k.parent.fd, name); err == nil && isFolder(&stat) {
		h, _, err := k.object(from)
		h.close()
		if err != nil {
			return err
		}
	}
	move := record{Kind: moved, Path: []byte(from.Path), To: []byte(to.Path), id: file}
	if exchange {
		move.Kind, move.Other = exchanged, to.Inode
	}
	if exchange || to.Inode == 0 {
		if _, _, err := k.enter(to); err != nil {
			return err
		}
		return k.announce(change, move)
	}
	replaced, vault, name, err := k.removal(to)
	if err != nil {
		return err
	}
	slot := replaced.slotName()
	err = k.announce(func() error {
		if replaced.Slot == 0 {
			return change()
		}
		err := intoVault(to.Path, unix.Linkat(k.parent.fd, name, vault, slot, 0))
		if err == nil {
			if err = change(); err != nil {
				unix.Unlinkat(vault, slot, 0)
			}
		}
		return err
	}, replaced, move)
	if err == nil && replaced.Slot == 0 {
		delete(k.files, replaced.id)
	}
	return err
}
