output "addresses" {
  description = "Each droplet's public address: where SSH reaches it, and where a worker's requests come from."
  value       = { for host, droplet in digitalocean_droplet.host : host => droplet.ipv4_address }
}
