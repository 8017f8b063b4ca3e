package relay

import (
	"fmt"
	"testing"

	"aromba/internal/testbed"
)

func TestADamagedRecordIsNamedThoughOthersReferToIt(t *testing.T) {
	folder := t.TempDir()
	options := Options{Database: folder + "/relay.db", BotFile: folder + "/bot.toml"}
	db := must(openStore(options.Database)).db
	must(db.Exec(`INSERT INTO records VALUES (1, 'chat', CAST('{"ID": ' AS BLOB)), (2, 'board', CAST('{"Chat": 1}' AS BLOB))`))
	testbed.Must(t, db.Close())
	_, err := Open(options)
	testbed.Has(t, fmt.Sprint(err), "record 1 of", "is damaged")
}
