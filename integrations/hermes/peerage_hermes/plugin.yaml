name: peerage
version: 0.2.0
description: "Peerage: self-hosted memory, recalled for the current turn, with its sources."
