use mhp::{Error, ImageRef};

use crate::camera::Camera;

/// A grey image with a text chunk, whose header says `height` and whose data has `rows`.
fn grey(width: u32, height: u32, rows: u32) -> Vec<u8> {
    let encode = |height: u32| {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder
            .add_text_chunk("Source".into(), "test".into())
            .unwrap();
        let pixels: Vec<u8> = (0..width * height).map(|it| it as u8).collect();
        encoder
            .write_header()
            .unwrap()
            .write_image_data(&pixels)
            .unwrap();
        bytes
    };
    const HEADER_END: usize = 33;
    [&encode(height)[..HEADER_END], &encode(rows)[HEADER_END..]].concat()
}

fn without_palette() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(&[0, 0, 0]);
    let written = encoder.write_header().unwrap().write_image_data(&[0]);
    written.unwrap();
    const PALETTE: std::ops::Range<usize> = 33..48;
    bytes.drain(PALETTE);
    bytes
}

fn round_trip(png: &[u8], max_pixels: u64) -> Result<(ImageRef, Vec<u8>), Error> {
    let png = png.to_vec();
    let (builder, _) =
        Camera::builder(move |_, job| job.room_for_png(10_000, max_pixels)?.publish(&*png));
    let device = builder.start().unwrap();
    let image = Camera::take(&device)?;
    let bytes = device.fetch_image(&image)?;
    Ok((image, bytes))
}

#[test]
fn a_png_is_kept_byte_for_byte() {
    let png = grey(3, 2, 2);
    let (image, bytes) = round_trip(&png, 6).unwrap();
    assert_eq!((image.width, image.height, bytes), (3, 2, png));
    assert_eq!(image.artifact().media_type, "image/png");
}

#[test]
fn an_image_past_a_limit_or_not_whole_is_refused_with_its_cause() {
    let cases = [
        (grey(3, 2, 2), 5, "the most is 5 pixels"),
        (grey(8193, 1, 1), 10_000, "8192 a side"),
        (vec![0; 10_001], 6, "is 10001 bytes"),
        (b"GIF89a".to_vec(), 6, "not a PNG"),
        (grey(3, 2, 1), 6, "does not decode"),
        (without_palette(), 6, "no palette"),
        (
            [grey(3, 2, 2), vec![0]].concat(),
            6,
            "1 bytes after its end",
        ),
    ];
    for (png, max_pixels, cause) in cases {
        let error = round_trip(&png, max_pixels).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn every_cut_and_every_damaged_byte_is_noticed() {
    let png = grey(3, 2, 2);
    for place in 0..png.len() {
        assert!(round_trip(&png[..place], 6).is_err(), "cut at {place}");
        let mut damaged = png.clone();
        damaged[place] ^= 1;
        assert!(round_trip(&damaged, 6).is_err(), "damage at {place}");
    }
}
