name: peerage
version: 0.1.0
description: "Peerage: self-hosted memory, recalled for the current turn, with its sources."
