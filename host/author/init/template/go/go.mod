module example.com/replicator

go 1.24
