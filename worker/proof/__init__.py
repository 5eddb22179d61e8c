"""What a publisher can check without the database: hashes, shares and signatures."""
