"""How each kind of server words a request and its reply. A module here sends nothing; see `exchange`."""
