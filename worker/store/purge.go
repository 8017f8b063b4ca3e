package store

// Purge deletes the turns that hold any of the secrets from a store that is not open, and leaves no trace of deleted turns in its file.
func Purge(path string, secrets []string) error {
	if len(secrets) == 0 {
		return nil
	}
	s, err := Open(path)
	if err != nil {
		return err
	}
	defer s.Close()
	for _, secret := range secrets {
		if _, err := s.db.Exec("DELETE FROM turns WHERE instr(messages, ?)", secret); err != nil {
			return err
		}
	}
	_, err = s.db.Exec("VACUUM")
	return err
}
